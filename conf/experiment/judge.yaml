# @package _global_
# Makes the default seeder's shipped weights, as checkpoints/judge.safetensors.
defaults:
  - override /data: mixture
  - override /model: judge

trainer:
  max_epochs: 6
