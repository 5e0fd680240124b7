cutout:
  _target_: vos.exports.cutout.Cutout
  grow: 0 # pixels by which the edge moves out; below 0 it moves in
  feather: 0.0 # pixels to each side over which it then fades
  videos: [prores, webm] # any of prores, webm and matte
  matting:
    _target_: vos.exports.matting.alpha.Matting
    largest_side: 1920 # larger frames get their alpha at this size
    reach: 24.0 # pixels at 480p from a mask's outline, beyond which the mask stands
    seam: 7.0 # pixels at 480p; a narrower gap between two objects is closed
    plate_gaps: [1, 2, 4, 8] # the background is looked up this many frames before and after
    steadiness: 1.0 # the weight of each neighbouring frame's alpha; 0 is none
    colour_change: 25.0 # that weight fades where flow lays colours this many levels apart
    alpha_change: 0.2 # or alphas this far apart
    equal_levels: 8.0 # frames whose objects differ by less are one frame, and get one alpha
    faint: 0.04 # alpha this near to 0 or 1 becomes 0 or 1
