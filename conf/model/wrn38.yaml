# The wider ResNet-38 at output stride 8.
kind: wrn38
weights: null # a PyTorch checkpoint from psa, NVIDIA or Mapillary
frozen: false # true trains only a per-pixel head, for tracker=objectness
