# @package _global_
defaults:
  - davis

loader:
  batch_size: 4
  size: 240
  crop: 224
trainer:
  max_epochs: 1
