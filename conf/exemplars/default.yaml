# How SPS builds a bank from photos.
defaults:
  - features: dinov2
  - salient: detector
  - classifier: resnet18
  - _self_

_target_: vos.sps.discovery.BankBuilder
most: 800
per_photo: 1.2 # at most this many exemplars for each photo given
ranking: true # false keeps the most salient instead
