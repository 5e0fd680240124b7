# @package _global_
# Give the search space on the command line: 'tracker.margin=interval(0.1,0.6)'
defaults:
  - override /hydra/sweeper: search

hydra:
  mode: MULTIRUN
