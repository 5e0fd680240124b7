# @package _global_
# The network that carries masks to the frames that SAM skips, which experiment=carry trains.
model:
  kind: carry
loader:
  batch_size: 16
  staging:
    _target_: vos.training.carry.patches.Staging
    side: 112
    views: 1200 # of each video
    frames: 120 # of a video, at most
    partners: 12 # excerpts of other videos, which lend it scenery and rivals
    gaps: [[1, 1], [1, 2], [1, 2], [2, 2], [3, 3], [3, 3], [3, 4]] # frames to the known ones before and after
    speeds: [1, 1, 1, 2, 3] # times its own, at which the video is played
    sizes: [60, 170] # pixels: the object's mean side
    bend: 4.0 # pixels a frame, by which the parts of a moved object may swing
    easy: 0.93 # IoU of the masks that flow carries, above which half of the views are left out
    hopeless: 0.25 # the same, below which all are
    chances: # in a view
      moved: 0.55 # into other scenery
      twin: 0.35 # which is its own, with a look-alike in it
      hidden: 0.12 # behind another object
      recoloured: 0.5
      grey: 0.1
      noisy: 0.1
      flawed: 0.3 # a known mask loses its thin parts or its holes
optimiser:
  rate: 3e-3
  weight_decay: 0.1
