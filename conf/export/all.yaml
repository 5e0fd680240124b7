defaults:
  - overlay
  - mattes
  - cutout
  - coco
  - youtube_vis
  - report
