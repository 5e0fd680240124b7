"""What `--help` prints."""

HYDRA = """
Settings are key=value. `--cfg job` lists them all, -m sweeps over comma-separated values, and
`--config-dir DIR` adds your own YAML files. Results go under output= (default: outputs/<time>)."""

SETTINGS = "\nSettings are key=value, and `--cfg job` lists them all."

COMMANDS = {
    "infer": """Examples:
  vos infer input=clip.mp4 output=out
  vos infer input=clip.mp4 seeder.objects=all
  vos infer input=clip.mp4 seeder.category=person
  vos infer input=clip.mp4 seeder=mask seeder.path=mask.png seeder.frame=50
  vos infer data=davis2016 data.root=DAVIS seeder=truth

Finds the subject of a video, a folder of frames or a folder of either, and writes its masks.
"""
    + HYDRA,
    "review": """Examples:
  vos review run=out
  vos review input=clip.mp4 run=out     # a video that has no run yet
  vos review run=out port=8765 browser=false     # for ssh -L 8765:127.0.0.1:8765

Opens a run in the browser, to look at it, fix it and export it. The page is served to this machine only.
"""
    + SETTINGS,
    "fix": """Examples:
  vos fix run=out frame=30 object=2 'box=[170,60,275,385]'
  vos fix run=out frame=30 object=2 'points=[[200,90]]' 'background=[[260,300]]'
  vos fix run=out frame=30 mask=drawn.png category=dog     # with no object=, a new one
  vos fix run=out object=2 delete=true     # or merge=1, or frame=30 split=true
  vos fix run=out undo=true

Corrects one object of a finished run in place. Exports and scores follow. video= picks one of several.
"""
    + SETTINGS,
    "export": """Examples:
  vos export run=out 'export=[coco,yolo,colmap]'
  vos export run=out export=cutout video=clip

Adds exports to a finished run, with no tracking. With no export=, it brings the run's own up to date.
"""
    + SETTINGS,
    "train": """Examples:
  vos train experiment=adapt data=folder data.root=mine output=runs/mine
  vos train experiment=pascal data.root=VOCdevkit output=runs/pascal
  vos train experiment=davis data.root=DAVIS checkpoint=runs/pascal/checkpoints/best.ckpt
  vos train experiment=chain data.root=datasets output=runs/chain
  vos train data=folder data.root=my_photos model=resnet18

Teaches the default what your masks show, or pretrains a tracker's network.
The same command with the same output= resumes a killed run.
"""
    + HYDRA,
    "exemplars": """Examples:
  vos exemplars input=photos_of_dogs/ output=banks
  vos exemplars input=VOCdevkit output=banks 'categories=[dog,horse]'

Builds an exemplar bank, and a contact sheet, for each category. Use it with seeder=sps seeder.exemplars=banks.
"""
    + HYDRA,
    "compare": """Examples:
  vos compare 'runs=[a,b]' output=compared
  vos compare runs=sweep metric=J logger=wandb

Compares scored runs, or a sweep's jobs, with the first: each video's difference, their mean with a paired bootstrap
interval, wins, losses and time.
"""
    + HYDRA,
    "score": """Examples:
  vos score predictions=out/masks data=davis2016 data.root=DAVIS

Scores masks that lie in <predictions>/<video>/<frame>.png under a benchmark's protocol.
"""
    + HYDRA,
}

OVERVIEW = f"""Examples:
  vos infer input=clip.mp4 output=out
  vos review run=out
  vos train experiment=pascal data.root=VOCdevkit output=runs/pascal
  vos score predictions=out/masks data=davis2016 data.root=DAVIS

Video object segmentation with no annotation. Commands: {", ".join(COMMANDS)}.
`vos COMMAND --help` says more."""
