# Your own videos or photos, with masks.
_target_: vos.datasets.folder.Folder
root: ???
videos: null # a list of names; null is all
