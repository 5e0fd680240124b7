# @package _global_
# The rows of Table 5 in Wang et al. each add to the one before: one_shot, online, crf, tta.
tracker:
  adapt: false
crf: false
tta: 1
