# @package _global_
# ResNet-18 at half size: minutes on two cores with a few hundred images.
defaults:
  - pascal
  - override /model: resnet18

data:
  train_splits: [train, train_aug, test] # VOC2007's test masks are public, and double its training set
loader:
  batch_size: 4
  size: 240
  crop: 224
trainer:
  max_epochs: 10
  check_val_every_n_epoch: 10
optimiser:
  rate: 2e-4
  head_rate: 2e-4
  decay_epochs: [6, 9]
  decay_factors: [0.2, 0.05]
  bootstrap_epochs: 9
