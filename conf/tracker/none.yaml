# @package _global_
tracker:
  _target_: vos.tracking.base.NoTracker
seed_every_frame: true
