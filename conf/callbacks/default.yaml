best:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: ${output}/checkpoints
  filename: best
  monitor: val/J
  mode: max
  save_weights_only: true
  save_on_train_epoch_end: false
  enable_version_counter: false
last: &last
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: ${output}/checkpoints
  filename: last
  save_on_train_epoch_end: true
  enable_version_counter: false
last_within_long_epochs:
  <<: *last
  every_n_train_steps: 500
rates:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
