# @package _global_
# SPS, Fig. 12: lambda and tau.
defaults:
  - sps

plot: seeder.tau
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder.weight: 1,3,9
      seeder.tau: 0.1,0.3,0.5,0.7,0.9
