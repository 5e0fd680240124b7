_target_: vos.datasets.fbms.Fbms
root: ???
split: null # test, train or all; null is test if it is there
videos: null # a list of names; null is all
