_target_: vos.sps.salient.DetectedBoxes
detector:
  _target_: vos.seeding.instances.Detector
  name: facebook/detr-resnet-50
  size: 288
  threshold: 0.5
  most: 30
