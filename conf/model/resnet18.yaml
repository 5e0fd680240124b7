kind: timm
name: timm/resnet18.a1_in1k
frozen: false # true trains only a per-pixel head, for tracker=objectness
