mattes:
  _target_: vos.video.exports.Mattes
