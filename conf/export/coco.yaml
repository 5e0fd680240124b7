coco:
  _target_: vos.exports.annotations.CocoJson
