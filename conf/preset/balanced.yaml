keyframes: 6
keyframe_size: 448
detector_size: 480
outline_size: 896
window_size: 384
memories: 2
interval: 8
agreement: 0.55
