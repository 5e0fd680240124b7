# @package _global_
# Then shadows, reflections, near scenery and gestures.
defaults:
  - judge_start

checkpoint: ???
loader:
  dreams: 600
  views: 700
  watches: 200
  decoys: 560
  photo_epochs: 0
optimiser:
  rate: 1.2e-3
trainer:
  max_epochs: 3
