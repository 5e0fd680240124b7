# A finished run, and what it takes to fix it.
defaults:
  - opened
  - fixing: default
  - _self_

tracker: null # null is the run's own, with its settings
sam: null # null is the run's own
trainer:
  accelerator: auto # cpu, cuda or mps
  precision: null # null is the run's own
