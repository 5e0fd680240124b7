# @package _global_
# The judge from random weights: photos, then footage too.
defaults:
  - override /data: mixture
  - override /model: judge

trainer:
  max_epochs: 6
