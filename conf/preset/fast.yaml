keyframes: 4
keyframe_size: 448
detector_size: 400
outline_size: 640
window_size: 320
memories: 1
interval: 8
agreement: 0.6
