cutout:
  _target_: vos.exports.cutout.Cutout
