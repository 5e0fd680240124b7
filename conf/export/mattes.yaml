mattes:
  _target_: vos.exports.cutout.Mattes
