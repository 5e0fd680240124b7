_target_: vos.seeding.instances.BoxesToMasks
sam: ${sam}
size: 1024
detector:
  _target_: vos.seeding.instances.Detector
  name: facebook/detr-resnet-50
  size: 640
  threshold: 0.7
