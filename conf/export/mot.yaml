mot:
  _target_: vos.exports.mot.Mot
  speck: 0.04 # a stray part below this share of the largest stays out of the box
