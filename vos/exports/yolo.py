"""A YOLO segmentation dataset of all the run's videos."""

import math
from pathlib import Path

import cv2
import numpy as np
import yaml
from filelock import FileLock
from scipy.spatial import KDTree

from vos.errors import require
from vos.exports.frames import write_frames
from vos.exports.objects import Categories, ObjectExport, Sighting
from vos.files import write_text
from vos.video.base import Video

SPLITS = ("train", "val")
FIRST_LINE = "# Written by vos. The labels hold these classes' numbers, so new classes go at the end.\n"
INSIDE_PIXEL = 0.4  # some readers round a corner and others cut its fraction off; both land on the pixel


class Yolo(ObjectExport):
    """The last `validation` share of each video's frames is kept for validation."""

    def __init__(self, speck: float, validation: float) -> None:
        super().__init__(speck)
        require(
            0 < validation < 1, f"export.yolo.validation={validation} is not allowed: give a share between 0 and 1."
        )
        self.validation = validation

    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "yolo" / kind / split / name for kind in ("images", "labels") for split in SPLITS]

    def write(self, output: Path, video: Video) -> None:
        root, classes = output / "yolo", _classes(output / "yolo")
        # Neighbouring frames are all but equal, so a random split would validate on the training set.
        training = max(len(video) - math.ceil(self.validation * len(video)), 1)
        names = [f"{SPLITS[index >= training]}/{video.name}/{video.stem(index)}" for index in range(len(video))]
        only_frame = [f"val/{video.name}/{video.stem(0)}"] * (len(video) == 1)
        for chosen in filter(None, [names, only_frame]):
            write_frames(video, [root / "images" / f"{name}.jpg" for name in chosen])
            for name, sightings in zip(chosen, self.sightings(output, video), strict=True):
                lines = []
                for one in sightings:
                    if one.track.category not in classes:
                        classes = _classes(root, one.track.category)
                    lines.append(f"{classes.index(one.track.category)} {_corners(one)}\n")
                write_text(root / "labels" / f"{name}.txt", "".join(lines))


def _classes(root: Path, *added: str) -> Categories:
    """Add classes to `data.yaml`, which all the run's videos and processes share, and return them all."""
    path = root / "data.yaml"
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        text = path.read_text(encoding="utf-8") if path.exists() else FIRST_LINE
        require(text.startswith(FIRST_LINE), f"{path} is not from this program: move it, or choose another output=.")
        classes = Categories((yaml.safe_load(text) or {"names": {}})["names"].values())
        for name in added:
            classes.position(name)
        description = {split: f"images/{split}" for split in SPLITS} | {"names": dict(enumerate(classes))}
        write_text(path, FIRST_LINE + yaml.safe_dump(description, sort_keys=False))
    return classes


def _corners(sighting: Sighting) -> str:
    corners = (polygon(sighting.body) + INSIDE_PIXEL) / sighting.mask.shape[::-1]
    return " ".join(f"{value:.6f}" for value in corners.ravel())


def polygon(mask: np.ndarray) -> np.ndarray:
    """One ring of pixels (x, y), [N, 2], that fills to `mask`. It reaches other parts and holes by the shortest way."""
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    ring, *others = sorted((contour[:, 0] for contour in contours), key=len, reverse=True)
    for other in others:
        gaps, nearest = KDTree(ring).query(other)
        there, here = gaps.argmin(), nearest[gaps.argmin()]
        ring = np.concatenate([ring[: here + 1], other[there:], other[: there + 1], ring[here:]])
    turns = (np.roll(ring, -1, axis=0) - ring != ring - np.roll(ring, 1, axis=0)).any(axis=1)
    return np.resize(ring[turns] if turns.any() else ring, (max(turns.sum(), 3), 2))
