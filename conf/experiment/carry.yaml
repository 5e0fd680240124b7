# @package _global_
defaults:
  - override /data: davis2016
  - override /model: carry

trainer:
  max_epochs: 5
  check_val_every_n_epoch: 5
  log_every_n_steps: 100
