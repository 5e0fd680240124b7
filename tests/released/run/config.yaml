output: run
overwrite: false
seed: 0
plot: null
input: bunny.mp4
start: 0
end: null
stride: 1
cache: true
checkpoint: null
crf: false
tta: 1
views: 10
sam: facebook/sam2.1-hiera-tiny
seed_every_frame: false
data:
  _target_: vos.datasets.base.Input
  path: bunny.mp4
model:
  kind: sam
  name: facebook/sam2.1-hiera-tiny
  frozen: false
exemplars:
  features:
    _target_: vos.sps.features.Features
    kind: dinov2
    name: facebook/dinov2-small
    sides:
    - 252
    - 560
    template: 4
  salient:
    _target_: vos.sps.salient.DetectedBoxes
    detector:
      _target_: vos.seeding.instances.Detector
      name: facebook/detr-resnet-50
      size: 288
      threshold: 0.5
      most: 30
  classifier:
    _target_: vos.sps.salient.Classifier
    name: timm/resnet18.a1_in1k
    size: 160
  _target_: vos.sps.discovery.BankBuilder
  most: 800
  per_photo: 1.2
  ranking: true
seeder:
  flow:
    _target_: vos.video.flow.InverseSearchFlow
  _target_: vos.seeding.keyframes.KeyframeSeeder
  sam: facebook/sam2.1-hiera-tiny
  objects: 1
  frame: null
  keyframes: 4
  size: 448
  outline_size: 640
  weight: 1.0
  detector:
    _target_: vos.seeding.instances.Detector
    name: facebook/detr-resnet-50
    size: 400
    threshold: 0.5
    most: 40
tracker:
  _target_: vos.tracking.memory.MemoryTracker
  sam: facebook/sam2.1-hiera-tiny
  size: 320
  margin: 0.15
  memories: 1
  interval: null
  cpu_interval: 8
  agreement: 0.6
preset:
  keyframes: 4
  keyframe_size: 448
  detector_size: 400
  outline_size: 640
  window_size: 320
  memories: 1
  interval: 8
  agreement: 0.6
export:
  overlay:
    _target_: vos.video.exports.Overlay
  mattes:
    _target_: vos.video.exports.Mattes
  cutout:
    _target_: vos.video.exports.Cutout
  coco:
    _target_: vos.video.annotations.CocoJson
  youtube_vis:
    _target_: vos.video.annotations.YouTubeVisJson
  report:
    _target_: vos.reporting.report.Report
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: auto
logger:
  _target_: vos.reporting.dashboard.Dashboard
