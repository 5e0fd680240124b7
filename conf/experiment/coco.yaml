# @package _global_
defaults:
  - override /data: coco

trainer:
  max_epochs: 5
optimiser:
  decay_epochs: [3, 4]
  bootstrap_epochs: 2
