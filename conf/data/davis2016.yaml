_target_: vos.datasets.davis.Davis2016
root: ???
split: val
resolution: 480p
videos: null # a list of names; null is all
