defaults:
  - common
  - _self_
  - data: input
  - model: sam
  - exemplars: default
  - seeder: keyframes
  - tracker: memory
  - preset: balanced
  - export: overlay
  - trainer: default
  - logger: csv
  - experiment: null
  - ablation: null
  - hparams_search: null
  - debug: null

input: null # a video, a folder of frames, or a folder of either
start: 0 # frames are picked as in range(start, end, stride)
end: null
stride: 1
cache: true # false reuses nothing from earlier runs
checkpoint: null # from train.py, for the default seeder, tracker=onavos or tracker=objectness
crf: false # refine any tracker's masks with a dense CRF
tta: 1 # views that test-time augmentation averages; 1 is none
views: 10 # what tracker=onavos and ablation=tta set tta to
sam: facebook/sam2.1-hiera-tiny # any SAM 2.1 checkpoint: a Hugging Face name or a folder
seed_every_frame: false
for_cutouts: # these replace the preset's values where export=cutout has masks made; null keeps them
  window_size: 672
  interval: 1
  refine: true
  refined_area: 250000
