# @package _global_
defaults:
  - override /data: davis2016
  - override /model: carry

trainer:
  max_epochs: 14
  check_val_every_n_epoch: 14
  log_every_n_steps: 100
