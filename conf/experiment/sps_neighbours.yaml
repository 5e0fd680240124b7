# @package _global_
# SPS, Fig. 10: the number of nearest exemplars.
defaults:
  - sps

plot: seeder.matcher.neighbours
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder.matcher.cues: appearance,context,both
      seeder.matcher.neighbours: 1,10,50,200
