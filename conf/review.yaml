defaults:
  - finished
  - _self_

# With input= and no run there yet, one begins with empty masks.
output: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}
run: ${output}

port: 0 # 0 is any free one
browser: true # false only prints the address
doubts: # the frames worth checking
  _target_: vos.review.timeline.Doubts
  below: 0.6 # in confidence, or in the ratio of an object's areas on two neighbouring frames
  most: 30
