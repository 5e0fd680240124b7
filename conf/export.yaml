defaults:
  - opened
  - _self_
  - export: masks # adds nothing, and brings the run's own exports up to date
