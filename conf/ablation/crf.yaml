# @package _global_
crf: true
tta: 1
