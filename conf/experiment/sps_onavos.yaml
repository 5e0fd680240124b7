# @package _global_
# SPS seeds the first frame. The pretrained network is fine-tuned on it and adapts from there.
defaults:
  - override /seeder: sps
  - override /tracker: onavos

seeder:
  frame: ${start}
