defaults:
  - categories: davis

_target_: vos.datasets.davis.Davis2016
root: ???
split: val
resolution: 480p
temporal: true # T, which takes far longer to score than J and F
videos: null # a list of names; null is all
