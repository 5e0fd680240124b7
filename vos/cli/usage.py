"""What `--help` prints."""

HYDRA = """
Settings are key=value. `--cfg job` lists them all, -m sweeps over comma-separated values, and
`--config-dir DIR` adds your own YAML files. Results go under output= (default: outputs/<time>)."""

COMMANDS = {
    "infer": """Examples:
  vos infer input=clip.mp4 output=out
  vos infer input=clip.mp4 seeder=mask seeder.path=mask.png seeder.frame=50
  vos infer data=davis2016 data.root=DAVIS seeder=truth

Finds the main object of a video, a folder of frames or a folder of either, and writes its masks.
"""
    + HYDRA,
    "train": """Examples:
  vos train experiment=pascal data.root=VOCdevkit output=runs/pascal
  vos train experiment=davis data.root=DAVIS checkpoint=runs/pascal/checkpoints/best.ckpt
  vos train experiment=chain data.root=datasets output=runs/chain
  vos train data=folder data.root=my_photos model=resnet18

Pretrains the objectness network. The same command with the same output= resumes a killed run.
"""
    + HYDRA,
    "exemplars": """Examples:
  vos exemplars input=photos_of_dogs/ output=banks
  vos exemplars input=VOCdevkit output=banks 'categories=[dog,horse]'

Builds an exemplar bank, and a contact sheet, for each category. Use it with seeder=sps seeder.exemplars=banks.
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
  vos train experiment=pascal data.root=VOCdevkit output=runs/pascal
  vos score predictions=out/masks data=davis2016 data.root=DAVIS

Video object segmentation with no annotation. Commands: {", ".join(COMMANDS)}.
`vos COMMAND --help` says more."""
