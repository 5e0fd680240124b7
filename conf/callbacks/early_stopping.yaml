defaults:
  - default

early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/J
  mode: max
  patience: 5
