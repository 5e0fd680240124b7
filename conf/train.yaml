defaults:
  - common
  - _self_
  - data: voc
  - model: wide_resnet50
  - trainer: fit
  - callbacks: default
  - logger: csv
  - experiment: null
  - hparams_search: null
  - debug: null

checkpoint: null # start from this network instead of `model`
stages: null # see experiment=chain
sam: facebook/sam2.1-hiera-tiny # for model=sam

loader:
  batch_size: 5 # for each device
  crop: 350
  size: null # the short side that images are scaled to; null keeps theirs
  workers: null # null is none on a CPU and up to 8 for each GPU

optimiser:
  rate: 1e-5
  head_rate: 1e-4 # the head starts from random weights, which OnAVOS's did not
  weight_decay: 1e-4
  decay_epochs: [10, 15]
  decay_factors: [0.1, 0.03]
  bootstrap_epochs: 10 # until the loss keeps only the hardest quarter of the pixels
