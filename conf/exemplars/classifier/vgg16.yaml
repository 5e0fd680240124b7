_target_: vos.sps.salient.Classifier
name: timm/vgg16.tv_in1k
size: 224
