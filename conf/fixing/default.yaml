prompts:
  size: 768 # SAM's input for clicks, which see the whole frame
  box_size: 512 # and for a box, which sees its surroundings
  trust: 0.25 # a click takes the largest reading whose expected IoU is this near the best
  rim: 0.004 # of the frame's longer side; thinner slivers go with a removed region

# When tracking again stops.
settling:
  _target_: vos.fixes.settling.Settling
  rim: 0.002 # of the frame's longer side; thinner differences between two masks do not count
  fade: 0.3 # two masks agree if the new one has gained, and lost, this share of what the drawing did,
  least_difference: 0.01 # or this share of their area,
  most_difference: 0.3 # but never more than this,
  least_overlap: 0.5 # nor below this IoU
  incidental: 0.25 # a gain or a loss below this share of the drawing's change is held only to most_difference
  frames: 2 # it stops once this many frames in a row agree,
  absent_frames: 96 # or once neither track has shown the object for this many
  most_hidden: 0.8 # a mask with more than this share on other objects is one of those
