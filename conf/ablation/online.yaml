# @package _global_
crf: false
tta: 1
