# A frozen trunk (the `model` group) in a window round the object, and a head that learns.
_target_: vos.tracking.objectness.ObjectnessTracker
model: ${model}
sam: ${sam}
checkpoint: ${checkpoint} # optional: a pretrained trunk, or trunk and head
sharpen: true # with SAM's decoder
size: 384
margin: 0.3 # round the object, as a share of its side
dreams: 6 # 0 turns lucid dreaming off
dream_weight: 0.1 # as in OnAVOS; at 1 the head takes other things for the object
fine_tune: true
adapt: true # online
first_frame_steps: 100
first_frame_rate: 3e-3
online_steps: 6
online_rate: 1e-3
interval: 2
current_weight: 1.0
weight_decay: 1e-3
threshold: 0.97
distance: 0.1 # negatives lie farther from the object than this share of the window
