keyframes: 8
keyframe_size: 576
detector_size: 640
outline_size: 1024
window_size: 672
memories: 3
interval: 1
agreement: 1.0
