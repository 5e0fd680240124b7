colmap:
  _target_: vos.exports.colmap.Colmap
  margin: 0.015 # round each object, as a share of the frame's longer side
