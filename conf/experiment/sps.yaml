# @package _global_
defaults:
  - override /seeder: sps_paper
  - override /tracker: none
