# @package _global_
# Give the search space on the command line: 'tracker.margin=interval(0.1,0.6)'
defaults:
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1 # more needs a parallel launcher
    max_failure_rate: 1.0 # a failed trial does not end the search
    sampler:
      seed: ${seed}
