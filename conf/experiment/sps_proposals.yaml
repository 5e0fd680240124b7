# @package _global_
# SPS, Fig. 11: salient proposals, with and without ranking. seeder.exemplars must be photos.
defaults:
  - sps

plot: exemplars.ranking
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      exemplars/salient: detector,regions
      exemplars.ranking: false,true
