"""Every command in the manual runs, page by page, on a few frames and with few steps."""

import re
import shlex
import shutil

import numpy as np
import pytest
import wandb
from PIL import Image

from tests.clips import encode
from tests.test_docs import blocks
from vos.pixels.geometry import resize

PAGES = [
    "../README.md",
    "inference.md",
    "training.md",
    "sweeps.md",
    "datasets.md",
    "runs.md",
    "review.md",
    "exports.md",
]
COMMAND = re.compile(r"^(?:python (\w+)\.py|vos (\w+)) (.*)", re.MULTILINE)
SMALL_SEEDER = ["seeder.keyframes=1", "seeder.size=256", "seeder.outline_size=256", "seeder.detector.size=192"]
SMALL_NETWORK = ["model=resnet18", "debug=steps", "loader.size=64", "loader.crop=64", "loader.batch_size=2"]
SHORT_SCHEDULE = ["end=2", "tracker.first_frame_steps=2", "tracker.online_steps=1", "tta=2"]
SHRINK = {
    "^train(?!.*(adapt|judge|detail|carry))": SMALL_NETWORK,
    "^train.*(adapt|judge)": [
        "loader.size=64",
        "loader.dreams=4",
        "loader.views=4",
        "loader.watches=2",
        "loader.decoys=2",
        "loader.validation=1",
        "debug=steps",
    ],
    "^train.*carry": ["loader.staging.views=6", "loader.staging.partners=1", "debug=steps"],
    "^train.*detail": ["loader.patching.views=3", "debug=steps"],
    "^infer": ["tracker.size=128"],
    "^infer(?!.*(seeder=(mask|prompt|truth)|pseudo_gt))": SMALL_SEEDER,
    "onavos|pseudo_gt": SHORT_SCHEDULE,
    "hparams_search": ["hydra.sweeper.n_trials=2"],
}


def shrunk(name, line):
    added = [word for pattern, words in SHRINK.items() if re.search(pattern, f"{name} {line}") for word in words]
    return shlex.split(line, comments=True) + added


def short_copy(source, target):
    """The first four frames of blackswan, in DAVIS's layout."""
    for part in ("JPEGImages", "Annotations"):
        (folder := target / part / "480p/blackswan").mkdir(parents=True)
        for path in sorted((source / part / "480p/blackswan").iterdir())[:4]:
            shutil.copy(path, folder)
    for year in ("2016", "2017"):
        (folder := target / "ImageSets" / year).mkdir(parents=True)
        for split in ("train", "val"):
            (folder / f"{split}.txt").write_text("blackswan\n")


@pytest.fixture(autouse=True)
def files_that_the_manual_names(data, bunny, tmp_path):
    encode(tmp_path / "clip.mp4", [resize(frame, (432, 480)) for frame in (bunny + bunny[::-1]) * 2])
    mask = Image.fromarray(np.pad(np.full((232, 180), 255, np.uint8), [(120, 80), (80, 220)]))
    mask.save(tmp_path / "mask.png")
    mask.save(tmp_path / "later.png")
    (tmp_path / "datasets").symlink_to(data)
    (tmp_path / "VOCdevkit").symlink_to(data / "VOCdevkit")
    for name in ("DAVIS", "DAVIS2017"):
        short_copy(data / name, tmp_path / name)
    for ours, theirs in (("my_photos/images", "JPEGImages"), ("my_photos/masks", "Annotations")):
        shutil.copytree(tmp_path / "DAVIS" / theirs / "480p/blackswan", tmp_path / ours)
    shutil.copytree(tmp_path / "my_photos/images", tmp_path / "photos_of_dogs")
    (tmp_path / "mine/videos").mkdir(parents=True)
    (tmp_path / "mine/masks/clip").mkdir(parents=True)
    shutil.copy(tmp_path / "clip.mp4", tmp_path / "mine/videos")
    shutil.copy(tmp_path / "mask.png", tmp_path / "mine/masks/clip/00003.png")
    (tmp_path / "my_conf/experiment").mkdir(parents=True)
    (tmp_path / "my_conf/experiment/quick.yaml").write_text(blocks("inference.md", "yaml")[0])


@pytest.fixture(autouse=True)
def own_wandb_service():
    yield
    wandb.teardown()  # or later tests' processes would inherit it


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page(page, cli):
    commands = COMMAND.findall("".join(blocks(page, "sh")))
    assert commands
    for script, installed, line in commands:
        code, text = cli(script or installed, *shrunk(script or installed, line))
        assert code == 0, f"{line}\n{text}"
