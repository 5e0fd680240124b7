# @package _global_
tracker:
  fine_tune: false
  adapt: false
crf: false
tta: 1
