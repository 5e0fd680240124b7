# @package _global_
# Wang et al., Table 6. Add tracker=onavos checkpoint=... for the full network.
defaults:
  - override /seeder: motion
  - override /tracker: objectness

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      ablation: eroded,dilated,pseudo,true_seed
