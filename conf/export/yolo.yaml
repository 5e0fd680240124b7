yolo:
  _target_: vos.exports.yolo.Yolo
  speck: 0.04 # a stray part below this share of the largest stays out of the polygon
  validation: 0.1 # this share of each video, at its end
