# @package _global_
defaults:
  - optuna

hydra:
  sweeper:
    params:
      optimiser.rate: tag(log, interval(1e-6, 3e-4))
      optimiser.head_rate: tag(log, interval(1e-5, 1e-3))
