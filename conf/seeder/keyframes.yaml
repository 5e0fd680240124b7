# The judge finds objects on keyframes, and wherever the tracks leave something unexplained.
defaults:
  - flow: dis
  - _self_

_target_: vos.seeding.keyframes.KeyframeSeeder
sam: ${sam}
checkpoint: ${checkpoint} # null is the shipped judge
objects: auto # each shot's subjects; a number keeps at most so many at a time; all keeps all that moves
category: null # a detector's class, or a list: every such object, moving or not
frame: null # the seed's frame; null is the most trustworthy keyframe
keyframes: ${preset.keyframes} # in a stretch
size: ${preset.keyframe_size}
outline_size: ${preset.outline_size}
weight: 1.0 # of being like the object's other keyframes, and no smaller, in the choice of its seed
detector: # null leaves only the proposals that the judge prompts
  _target_: vos.seeding.instances.Detector
  name: facebook/detr-resnet-50
  size: ${preset.detector_size}
  threshold: 0.7
  most: 64
  overlap: 0.8 # IoU with a surer box, above which a box is dropped

proposals:
  _target_: vos.seeding.keyframes.proposals.Proposer
  repeated: 0.5 # of a detection that surer ones cover, for it to be dropped
  absorbed: 0.8 # of a surer one that it covers, for that to be its part
  support: 0.4 # the judge's mean belief under a detection, for it to count
  gesture: 0.08 # or the share of it that moves, if the judge takes it for an object
  thing: 0.7 # what that takes
  leftover: 0.1 # of a blob of the map; what masks leave uncovered is prompted if it is more
  plain_solidity: 0.5 # of the map's own outline, against SAM's masks
  plain_cells: 60 # a larger blob needs one of those
  mirrored: 0.7 # IoU with the part above, upside down, for a reflection
  fewest_cells: 12 # a smaller blob is not prompted
  seam: 4 # cells on each side of where two parts touch
  together: 0.5 # how far their velocities may differ there, as a share of their speed

outline:
  zoom: 4.0 # the close-up's side, in sides of its window, up to outline_size
  margin: 0.3
  faithful: 0.6 # IoU with the rough mask, below which the close-up has seen something else
  coarse_cells: 100 # a smaller rough mask is trusted less
  decisive: 6.0 # how much better readings outweigh worse ones
  seam: 0.01 # of the window: gaps between two parts that are closed

rules:
  _target_: vos.seeding.keyframes.rules.Rules
  stretch: 120 # frames that are decided on together
  held: 30 # more that wait, so that the next stretch's objects can be followed back into them
  live_stretch: 16 # the same for a camera
  live_held: 4
  repeat: 4 # grey levels within which a frame repeats the one before; -1 finds no repeats
  spacing: 5 # frames between keyframes, at least
  routine: 60 # frames between keyframes while a subject is being followed
  surprise: 4.0 # times the usual change at a place, for it to need explaining
  fruitless: 2 # looks or trial tracks in a stretch that may find nothing
  blobs: 4 # of the map, on a keyframe, unless all objects are wanted
  faint: 0.1 # a keyframe whose highest belief lies between this and `sure` is judged again round its peak
  sure: 0.65
  zoom: 3.0 # by so much
  centring: 2.5 # how fast salience falls towards the frame's edge
  slow: 0.5 # what any mover is worth, beside up to 1 for being the fastest
  surroundings: 0.3 # of a candidate's side: what the judge marks this near it is taken to be missing from it
  cut_off: 0.7 # a seed's worth for each edge of the frame that cuts it
  unusual: 0.6 # and for each part more or fewer than the object usually has
  unchanged: 12 # grey levels; what stays so, and is not the object's on other keyframes, is scenery
  scenery: 3.0 # how much a seed loses for holding some
  alike: 0.5 # cosine of two keyframes' candidates, to count as one object before it is tracked
  covered: 0.2 # of a cell, for a track to cover it
  explained: 0.3 # of a candidate that tracks cover, for it to be no new object
  lone: 0.55 # the judge's belief in an object that only one keyframe shows, or in a further one that has no class
  trial: 4 # frames after which a further object that the judge is not `sure` of is judged again
  clinging: 0.7 # of its frames: such an object that touches a larger one for more is its tail or shadow
  belief: 0.5 # the judge's, over the better half of a track's keyframes, to keep it
  faded: 0.1 # the same for being any object at all, below which an old track ends
  inside: 0.7 # of the smaller of two tracks' masks: if they share so much, it is a part of the larger
  same: 0.5 # of the larger: if they share that too, they are one mask
  apart: 0.2 # of the smaller: if they share less, they are two objects there
  equal: 0.5 # of a rival's salience over the stretch, to be a subject beside it
  prominent: 0.05 # the salience that a still object needs
  patience: 24 # frames for which an occluded object is looked for
  returns: 0.9 # likeness to an object that has gone, to get its id
  colour_bins: 8 # for each channel, in that likeness
  filled: 0.4 # of a cell, for a track to hold it when its agreement with the judge is measured
  unsure: 0.3 # the confidence of an empty frame while no object has been found

confidence: # logistic weights, from `python -m benchmarks calibration`
  bias: -9.61
  belief: 6.0
  agreement: 2.8
  tracking: 2.0
  size: 2.18
