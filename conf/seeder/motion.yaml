# The pseudo ground truth of Wang et al.
defaults:
  - instances: detr_sam
  - flow: dis
  - _self_

_target_: vos.seeding.motion.MotionSeeder
remove_camera: true # false is the paper's rule on raw flow
threshold: 0.1 # of the peak flow magnitude
overlap: 0.8
connected: true # false joins every moving instance, as the paper does
growth: 0 # pixels to dilate the seed by, or erode if negative, as in the paper's Table 6
frame: null # null is the first
every_frame: ${seed_every_frame}
