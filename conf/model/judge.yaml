# @package _global_
# The default seeder's network, which experiment=judge and experiment=adapt train.
model:
  kind: judge
  name: ${sam} # the frozen trunk
  pretrained: false # true starts from the shipped weights
  widths: [24, 48, 128] # at strides 4, 8 and 16
  dropout: 0.15 # of the trunk's channels
loader:
  size: 448
  batch_size: 6
  dreams: 1300 # pictures composed from photos, or from frames if there are none
  motions: 2 # for each of those
  views: 700 # of real footage
  watches: 360 # dreams in which a steady camera watches small things
  decoys: 0 # dreams full of what moves and is no object, and of objects of which only a part moves
  validation: 40 # of each kind
  photo_epochs: 1 # before the footage joins
  chances: # in a composed scene
    moving: 0.6 # that an object moves
    camera: 0.45
    parallax: 0.5 # if the camera moves
    ripples: 0.3
    weather: 0.15
    pasted: 0.6 # objects from other pictures
    backdrop: 0.08
    companion: 0.35 # a shadow or a reflection
    pole: 0.12
    text: 0.12
    grey: 0.35
    small: 0.4 # low resolution
    haze: 0.15
    own: 1.0 # how much less often a photo's own objects move than pasted ones
    gesture: 0.3 # that a large mover stays where it is
    boulder: 0.0
    smallest: 0.007 # of the frame, for a pasted object
    largest: 0.6
    unrest: 1.0 # the strength of noise, flicker and shaking
  decoying: # what differs in decoys
    pasted: 0.9
    moving: 0.8
    companion: 0.85
    parallax: 0.8
    gesture: 0.5
    boulder: 0.35
    smallest: 0.1
    unrest: 0.5
  watching: # and in watches
    camera: 0.1
    ripples: 0.12
    weather: 0.04
    pasted: 1.0
    moving: 0.7
    haze: 0.25
    own: 0.15
    largest: 0.1
    unrest: 0.4
optimiser:
  rate: 4e-3
  weight_decay: 0.05
  balance: 0.5 # from 0 to 1: how far small objects' pixels count for more
