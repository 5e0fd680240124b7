overlay:
  _target_: vos.exports.overlay.Overlay
