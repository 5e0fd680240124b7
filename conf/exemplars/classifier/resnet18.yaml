_target_: vos.sps.salient.Classifier
name: timm/resnet18.a1_in1k
size: 160
