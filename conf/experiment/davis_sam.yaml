# @package _global_
# The stage after pascal_sam.
defaults:
  - davis_small

loader:
  size: 320
  crop: 288
trainer:
  limit_train_batches: 150
optimiser:
  rate: 1e-5
  head_rate: 1e-4
