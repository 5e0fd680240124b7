# @package _global_
defaults:
  - optuna

hydra:
  sweeper:
    params:
      tracker.size: choice(256, 384, 512, 672)
      tracker.cpu_interval: choice(1, 3, 6, 12)
      tracker.agreement: interval(0.3, 0.9)
      tracker.margin: interval(0.05, 0.4)
