# @package _global_
# For train.py: two steps and two validation images.
trainer:
  max_epochs: 1
  limit_train_batches: 2
  limit_val_batches: 2
  log_every_n_steps: 1
