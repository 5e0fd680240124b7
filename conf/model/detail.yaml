# @package _global_
# The memory tracker's look at full resolution, which experiment=detail trains.
model:
  kind: detail
  name: ${sam} # whose mistakes it learns to mend
loader:
  batch_size: 16
  patching:
    _target_: vos.training.detail.patches.Patching
    side: 96
    views: 220 # of each video
    patches: [5, 3, 2] # from a view: round errors, round the outline, and round what stirs elsewhere
    tracked: 0.4 # IoU below which the tracker has lost the object, and the view is left out
    large_error: 500 # wrong pixels at which half of the patches are left out
    places: [0.45, 0.4, 0.15] # of drawn lines: held by the object, behind it, in front of it
    chances: # in a view
      small: 0.35
      grey: 0.15
      recoloured: 0.45
      thinned: 0.4 # the tracker's mask loses its thin parts
      filled: 0.15 # or its holes
      ropes: 0.45
      noisy: 0.12
      still: 0.03 # the neighbour is the frame itself
optimiser:
  rate: 3e-3
  weight_decay: 0.1
  missed: 2.5 # the weight of parts that the tracker's mask lacks
