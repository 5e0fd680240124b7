# What the shipped judge is trained on. `root` holds VOCdevkit/, COCO/ and DAVIS/.
_target_: vos.datasets.mixture.Mixture
root: ???
photos:
  - _target_: vos.datasets.voc.Voc
    root: ${data.root}/VOCdevkit
    train_splits: [train, train_aug, test]
    validation_splits: [val]
  - _target_: vos.datasets.coco.Coco
    root: ${data.root}/COCO
videos:
  _target_: vos.datasets.davis.Davis2016
  root: ${data.root}/DAVIS
  split: train
held_photos: 12 # one in this many is kept for validation
held_videos: 5
