# @package _global_
# Every weight of a pretrained network learns, on the schedule of Wang et al.
crf: true
tta: ${views}
tracker:
  _target_: vos.tracking.onavos.OnavosTracker
  checkpoint: ${checkpoint}
  size: 480 # the short side
  fine_tune: true
  adapt: true # online
  first_frame_steps: 100
  first_frame_rate: 3e-6
  dreams: true
  dream_weight: 0.1
  online_steps: 15
  online_rate: 1e-5
  interval: 5 # one online step in five uses the current frame
  adapt_every: 1 # frames; 5 is the paper's wording taken literally
  current_weight: 0.05
  weight_decay: 1e-4
  threshold: 0.97
  distance: 220 # pixels at 480p
  erosion: 15
