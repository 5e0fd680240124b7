# @package _global_
# SPS, section III-B: appearance against appearance with context.
defaults:
  - sps

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder.matcher.cues: appearance,both
