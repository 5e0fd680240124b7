# Jobs side by side on this machine. With several GPUs, each job takes a free one.
defaults:
  - joblib

n_jobs: 2
