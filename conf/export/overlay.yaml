overlay:
  _target_: vos.video.exports.Overlay
