# @package _global_
# Wang et al., section 4.3: the seed on every frame, with no tracker.
defaults:
  - override /seeder: motion
  - override /tracker: none

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder.remove_camera: false,true
