# @package _global_
# Makes the default seeder's shipped weights, as finish/checkpoints/judge.safetensors.
defaults:
  - override /data: mixture
  - override /model: judge

stages:
  start:
    experiment: judge_start
    root: ${data.root}
  finish:
    experiment: judge_finish
    root: ${data.root}
