coco:
  _target_: vos.video.annotations.CocoJson
