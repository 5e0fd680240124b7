_target_: vos.datasets.segtrack.SegTrack
root: ???
videos: null # a list of names; null is all
