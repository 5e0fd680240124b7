defaults:
  - common
  - _self_
  - exemplars: default
  - trainer: default

input: ??? # a folder of photos, a folder of such folders, or VOCdevkit
categories: null # a list of names; null is all
