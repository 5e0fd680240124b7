# @package _global_
# Then small objects, and cameras that stand still.
defaults:
  - judge_start

checkpoint: ???
loader:
  dreams: 700
  watches: 500
  photo_epochs: 0
optimiser:
  rate: 1e-3
  balance: 1.0
trainer:
  max_epochs: 4
