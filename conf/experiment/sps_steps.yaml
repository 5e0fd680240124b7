# @package _global_
# SPS, Table V.
defaults:
  - sps

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder.last_step: best,voting,selection,refinement
