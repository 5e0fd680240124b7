# @package _global_
# Wang et al., Table 5. Add tracker=onavos checkpoint=... for the full network.
defaults:
  - override /seeder: motion
  - override /tracker: objectness

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      ablation: one_shot,online,crf,tta
