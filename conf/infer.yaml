defaults:
  - common
  - _self_
  - data: input
  - model: sam
  - seeder: motion
  - tracker: objectness
  - export: overlay
  - trainer: default
  - logger: csv
  - experiment: null
  - debug: null

input: null # a video, a folder of frames, or a folder of either
start: 0 # frames are picked as in range(start, end, stride)
end: null
stride: 1
cache: true # false reuses nothing from earlier runs
sam: facebook/sam2.1-hiera-tiny # a Hugging Face name or a folder
seed_every_frame: false
