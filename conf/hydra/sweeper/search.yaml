_target_: hydra_plugins.vos.Search
direction: maximize
n_trials: 20 # in the whole study, with those of earlier commands and of others that share it
n_jobs: 1 # more needs a parallel launcher
max_failure_rate: 1.0 # a failed trial does not end the search
storage: null # a database's URL, such as sqlite:///study.db, to share the study; null keeps it in the output
study_name: search
sampler:
  _target_: optuna.samplers.TPESampler
  _partial_: true
  seed: ${seed}
params: {}
