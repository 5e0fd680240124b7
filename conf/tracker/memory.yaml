# SAM 2.1's memory tracker in a window that follows the object.
_target_: vos.tracking.memory.MemoryTracker
sam: ${sam}
size: ${preset.window_size}
margin: 0.15 # round the object, as a share of its side
memories: ${preset.memories} # recent frames, besides the seed
interval: null # SAM sees at least one frame in this many; null is cpu_interval, or 1 on CUDA
cpu_interval: ${preset.interval}
agreement: ${preset.agreement} # from 0 to 1; SAM also sees a frame on which the masks that flow brings from both sides agree less
carrier: # a small network that fills in the frames between two passes
  _target_: vos.tracking.carry.carrier.Carrier
  weights: null # from experiment=carry; null is the shipped ones
  sliver: 5 # cells of its window; where the two sides' masks differ by less, they agree
  mismatch: 12.0 # grey levels by which the object may look unlike both sides, beyond how they differ from each other
smallest: 160 # a small object's window gets `zoom` times its own pixels, from this up to `size`
zoom: 2.5
trusted: 0.5 # SAM's own IoU estimate; worse masks are not remembered
wider: 0.5 # the margin round a window that has just lost the object
found_again: 1.5 # SAM's presence logit, away from where the object was; scenery scores just above 0
refine: ${oc.select:preset.refine,true} # whether the refiner mends each mask
refiner: # a learned look at full resolution, for thin parts and holes
  _target_: vos.tracking.detail.refiner.Refiner
  weights: null # from experiment=detail; null is the shipped ones
  margin: 0.25 # round the object, as a share of its side
  smallest: 4000 # pixels in its box; the tracker has already seen a smaller object enlarged
  largest: ${oc.select:preset.refined_area,40000} # a larger one is shrunk to this
  link: 0.2 # a new part counts if pixels of this probability join it to the mask
  rope: 0.75 # a mask whose box was under this share of the mended one has a rope, so carried masks are mended too
steering:
  _target_: vos.tracking.memory.course.Steering
  nearby: 2 # passes that look for an occluded object where it was, before the whole frame is searched
  history: 16 # passes whose areas count as recent
  stride: 0.6 # of its own side: how far the object may move between two passes
  growth: 1.5 # by which leaps between passes lengthen while the carrier fills them, and shorten when it cannot
  swollen: 1.4 # times the largest recent area: a look-alike touches the object
  parted: [0.6, 1.15] # the same, for a mask that is the object alone again
  longest_touch: 8 # frames, after which a swollen mask is believed
  leaving: 0.7 # the same, below which an object that vanishes at the frame's edge has gone
