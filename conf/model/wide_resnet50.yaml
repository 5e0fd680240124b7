# Any timm model fits: set model.name.
kind: timm
name: timm/wide_resnet50_2.racm_in1k
frozen: false # true trains only a per-pixel head, for tracker=objectness
