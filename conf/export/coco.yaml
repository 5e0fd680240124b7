coco:
  _target_: vos.exports.coco.Coco
  speck: 0.04 # a stray part below this share of the largest stays out of the box
