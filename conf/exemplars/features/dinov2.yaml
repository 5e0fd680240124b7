_target_: vos.sps.features.Features
kind: dinov2
name: facebook/dinov2-small
sides: [252, 560] # the longer side of each pyramid level
template: 4
