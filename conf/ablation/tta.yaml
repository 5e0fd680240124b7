# @package _global_
crf: true
tta: ${views}
