# The paper's conv5 features.
_target_: vos.sps.features.Features
kind: timm
name: timm/vgg16.tv_in1k
sides: [256, 512, 724]
template: 8
