# @package _global_
# COCO, then PASCAL, then DAVIS, each into its own folder under `output`. A root of null skips its stage.
stages:
  coco:
    experiment: coco
    root: ${data.root}/COCO
  pascal:
    experiment: pascal
    root: ${data.root}/VOCdevkit
  davis:
    experiment: davis
    root: ${data.root}/DAVIS
