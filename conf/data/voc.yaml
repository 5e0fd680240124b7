_target_: vos.datasets.voc.Voc
root: ???
train_splits: [train, train_aug] # whichever exist, in whichever years
validation_splits: [val]
