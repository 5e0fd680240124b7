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
