# @package _global_
# Wang et al.; docs/papers.md lists our departures.
# Add seeder/instances=mask_rcnn for their detector, whose weights are not on Hugging Face.
defaults:
  - override /seeder: motion
  - override /seeder/flow: coarse_to_fine
  - override /tracker: onavos

seeder:
  remove_camera: false
  connected: false
