tracks:
  _target_: vos.exports.tracks.TrackTable
  speck: 0.04 # a stray part below this share of the largest stays out of the box and the centre
