_target_: vos.seeding.instances.MaskRcnn
weights: null # a state dict of maskrcnn_resnet50_fpn_v2; null has torchvision download it
threshold: 0.5
