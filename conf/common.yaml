# What every command shares. Hydra itself writes nothing outside `output`.
defaults:
  - override /hydra/job_logging: none
  - override /hydra/hydra_logging: none

output: outputs/${now:%Y-%m-%d_%H-%M-%S_%f} # commands that start in the same second must not share it
overwrite: false # true replaces earlier results in `output`
seed: 0

plot: null # in a sweep, the setting to plot J against

hydra:
  callbacks:
    sweep:
      _target_: vos.cli.sweep.Sweep
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output}
    subdir: ${hydra.job.num}
  job:
    chdir: false
