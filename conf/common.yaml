# What the commands with an `output` share.
defaults:
  - quiet
  - _self_

output: outputs/${now:%Y-%m-%d_%H-%M-%S_%f} # commands that start in the same second must not share it
overwrite: false # true replaces earlier results in `output`
seed: 0

plot: null # in a sweep, the setting to plot J against

hydra:
  callbacks:
    sweep:
      _target_: vos.cli.sweep.Sweep
  sweep:
    dir: ${output}
    subdir: ${hydra.job.num}
