# SAM 2.1's memory tracker in a window that follows the object.
_target_: vos.tracking.memory.MemoryTracker
sam: ${sam}
size: ${preset.window_size}
margin: 0.15 # round the object, as a share of its side
memories: ${preset.memories} # recent frames, besides the seed
interval: ${preset.interval} # the network sees one frame in this many; flow carries masks to the others
agreement: ${preset.agreement} # unless the masks carried from both sides overlap by less than this
