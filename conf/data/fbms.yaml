_target_: vos.datasets.fbms.Fbms
root: ???
split: null # test, train or all; null is test if it is there
videos: null # a list of names; null is all
scenery: # regions that FBMS labels although they stand still; they are scored as background
  marple2: [0, 2, 4]
  marple7: [0, 2]
  marple10: [0, 2]
  marple13: [0, 2]
