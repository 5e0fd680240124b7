# @package _global_
# Wang et al., Table 3. Add tracker=onavos checkpoint=... for the full network.
defaults:
  - override /seeder: motion
  - override /tracker: objectness

plot: tracker.first_frame_steps
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seeder: truth,motion
      ablation: one_shot,online
      tracker.first_frame_steps: 50,100,500,2000
