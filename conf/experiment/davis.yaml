# @package _global_
defaults:
  - override /data: davis2016

checkpoint: ??? # from the PASCAL stage; null starts from `model`
trainer:
  max_epochs: 10
optimiser:
  rate: 1e-6
  head_rate: 1e-6
  bootstrap_epochs: 0
