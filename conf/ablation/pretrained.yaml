# @package _global_
tracker:
  first_frame_steps: 0
  online_steps: 0
crf: false
tta: 1
