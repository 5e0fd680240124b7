# @package _global_
# The defaults in train.yaml are OnAVOS's settings for PASCAL.
defaults:
  - override /data: voc
