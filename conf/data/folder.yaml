# Your own videos or photos, with masks.
_target_: vos.datasets.folder.Folder
root: ??? # or a run folder
task: merged # or unsupervised, which scores each object against the id that fits it best
split: null # train, val or test takes the videos that <root>/<split>.txt lists; null is all
videos: null # a list of names; null is all
