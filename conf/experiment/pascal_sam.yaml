# @package _global_
# SAM's encoder, the strongest trunk that a CPU can train: a quarter of an hour with a few hundred images.
defaults:
  - pascal_small
  - override /model: sam

model:
  pixel_head: true
loader:
  size: 320
  crop: 256
trainer:
  max_epochs: 4
  check_val_every_n_epoch: 4
optimiser:
  rate: 3e-5
  head_rate: 1e-3
  decay_epochs: [3]
  decay_factors: [0.2]
  bootstrap_epochs: 3
