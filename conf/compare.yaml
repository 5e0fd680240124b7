defaults:
  - common
  - _self_
  - logger: csv

runs: ??? # a list of scored runs or sweeps, or one sweep; the first run is the baseline
metric: null # any score that each video has; null is J&F, or J where there is none
statistics:
  _target_: vos.reporting.comparison.Statistics
  level: 0.95 # of the paired bootstrap interval
  resamples: 10000
  tie: 0.1 # a video that differs by no more than this is neither won nor lost
  seed: ${seed}
