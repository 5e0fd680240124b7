# @package _global_
# For infer.py: the first eight frames of each video.
end: 8
