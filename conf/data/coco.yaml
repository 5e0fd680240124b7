_target_: vos.datasets.coco.Coco
root: ???
