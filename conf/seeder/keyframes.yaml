# Proposals on several keyframes, scored by their motion and chosen jointly.
defaults:
  - flow: dis
  - _self_

_target_: vos.seeding.keyframes.KeyframeSeeder
sam: ${sam}
objects: 1 # a number, or all
frame: null # the seed's frame; null is the most trustworthy keyframe
keyframes: ${preset.keyframes}
size: ${preset.keyframe_size}
outline_size: ${preset.outline_size}
weight: 1.0 # of likeness between keyframes, against motion
detector: # null leaves only the proposals that the motion prompts
  _target_: vos.seeding.instances.Detector
  name: facebook/detr-resnet-50
  size: ${preset.detector_size}
  threshold: 0.5
  most: 40
