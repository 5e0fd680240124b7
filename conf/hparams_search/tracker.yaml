# @package _global_
defaults:
  - optuna

hydra:
  sweeper:
    params:
      tracker.margin: interval(0.1, 0.6)
      tracker.size: choice(320, 384, 448)
