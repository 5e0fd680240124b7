# @package _global_
# Wang et al., Table 5. Add tracker=onavos checkpoint=... for the full network.
defaults:
  - override /seeder: motion
  - override /tracker: objectness

views: 10
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      ablation: one_shot,online,crf,tta
