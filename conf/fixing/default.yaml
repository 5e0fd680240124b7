prompts:
  size: 768 # SAM's input for clicks, which see the whole frame
  box_size: 512 # and for a box, which sees its surroundings
  trust: 0.25 # a click takes the largest reading whose expected IoU is this near the best
  rim: 0.004 # of the frame's longer side; thinner slivers go with a removed region

# When tracking again stops.
settling:
  _target_: vos.fixes.settling.Settling
  rim: 0.002 # of the frame's longer side; thinner differences between two masks do not count
  fade: 0.3 # two masks agree if they differ by this share of what the drawing changed,
  least_difference: 0.01 # or by this share of their area,
  most_difference: 0.05 # but never by more than this,
  least_overlap: 0.5 # nor below this IoU
  frames: 6 # it stops once this many frames agree,
  absent_frames: 96 # or once neither track has shown the object for this many
  most_hidden: 0.8 # a mask with more than this share on other objects is one of those
