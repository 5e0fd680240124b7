# SAM 2.1's memory tracker in a window that follows the object.
_target_: vos.tracking.memory.MemoryTracker
sam: ${sam}
size: ${preset.window_size}
margin: 0.15 # round the object, as a share of its side
memories: ${preset.memories} # recent frames, besides the seed
interval: null # the network sees one frame in this many; null is cpu_interval, or 1 on CUDA
cpu_interval: ${preset.interval}
agreement: ${preset.agreement} # flow carries masks to the other frames if those from both sides overlap this much
