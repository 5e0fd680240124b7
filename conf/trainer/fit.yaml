# Any other argument of Lightning's Trainer can be added with a plus: +trainer.max_time=00:01:00:00
defaults:
  - default

max_epochs: 50
max_steps: -1
accumulate_grad_batches: 1
check_val_every_n_epoch: 1
limit_train_batches: null
limit_val_batches: null
num_sanity_val_steps: 0
log_every_n_steps: 10
