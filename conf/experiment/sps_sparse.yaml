# @package _global_
# SPS, Table III: every frame against every tenth.
defaults:
  - sps

seeder:
  flow_gap: ${stride}
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      stride: 1,10
