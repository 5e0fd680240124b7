# @package _global_
# Teaches the default seeder what your masks show, starting from the shipped weights.
defaults:
  - override /data: folder
  - override /model: judge

data:
  fewest_to_hold_out: 5 # videos or photos; with fewer, all of them train and other views of them validate
model:
  pretrained: true
loader:
  dreams: 40
  motions: 2
  views: 160
  watches: 0
  validation: 10
  photo_epochs: 0
  chances:
    moving: 1.0 # all that the masks show is wanted
    pasted: 0.3
    backdrop: 0.0
    weather: 0.0
    grey: 0.1
    haze: 0.05
optimiser:
  rate: 1e-3
  weight_decay: 0.0
  balance: 1.0
trainer:
  max_epochs: 8
