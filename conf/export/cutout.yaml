cutout:
  _target_: vos.video.exports.Cutout
