defaults:
  - categories: davis

_target_: vos.datasets.davis.Davis2017
root: ???
task: semi-supervised # or unsupervised, in which ids are matched by score
split: val
resolution: 480p
videos: null # a list of names; null is all
