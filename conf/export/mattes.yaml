mattes:
  _target_: vos.exports.mattes.Mattes
