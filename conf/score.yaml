defaults:
  - common
  - _self_
  - data: davis2016

predictions: ??? # holds <video>/<frame>.png
input: null
start: 0 # score only the frames in range(start, end, stride)
end: null
stride: 1
