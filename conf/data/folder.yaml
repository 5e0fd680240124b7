# Your own videos or photos, with masks.
_target_: vos.datasets.folder.Folder
root: ??? # or a run folder
task: merged # or unsupervised, which scores each object against the id that fits it best
videos: null # a list of names; null is all
