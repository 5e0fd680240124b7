# What the commands that open a finished run share.
defaults:
  - quiet
  - _self_

run: ??? # the output= of `vos infer`
video: null # its name, where the run has several
input: null # where the run's input, or its dataset's root, is now, if it has moved
overwrite: false # true lets an export replace files that the run did not write
