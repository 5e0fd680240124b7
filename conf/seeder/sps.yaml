# The object that the photos show, moving or not.
defaults:
  - keyframes
  - _self_

_target_: vos.sps.named.NamedSeeder
exemplars: ??? # a bank, a folder of photos, a folder of either for each category, or VOCdevkit
category: null # null takes the dataset's
builder: ${exemplars}
cache: ${cache}
least_match: 0.33 # below this the category counts as absent; the scale is that of DINOv2's features
sure_match: 0.41 # below this the run says that it may be
near_match: 0.65 # of the frame's best match; what matches less is some other kind of thing
at_rest: 0.2 # what a match that stands still is worth, against one that moves
most_added: 2.5 # times its own area: what moves with a match and joins it
objects: 1
