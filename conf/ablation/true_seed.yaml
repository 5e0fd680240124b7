# @package _global_
defaults:
  - override /seeder: truth
