"""FBMS (Ochs, Malik and Brox 2014), with the moving objects merged into one as Wang et al. do."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from vos.datasets.base import Predicted, Scores, Sparse
from vos.errors import require
from vos.files import listing
from vos.metrics.pooled import harmonic_mean, matched_precision_recall
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import open_image

SPLITS = {"test": ["Testset"], "train": ["Trainingset"], "all": ["Trainingset", "Testset"]}


class Fbms(Sparse):
    """`split` None takes the test set if it is there, else the training set. `scenery` lists, by video, the regions
    of its definition file that do not move."""

    layout = "Testset/<video>/ or Trainingset/<video>/, each with GroundTruth/<video>Def.dat"
    headline = "J"

    def __init__(
        self, root: str, split: str | None = None, scenery: dict[str, list[int]] | None = None, **options: Any
    ) -> None:
        super().__init__(root, **options)
        self.scenery = scenery or {}
        self.split = split or ("test" if (self.root / "Testset").is_dir() else "train")
        require(self.split in SPLITS, f"data.split={split} is not known: choose from {', '.join(SPLITS)}.")

    def all_videos(self) -> list[Video]:
        parts = [self.expect(self.root / part) for part in SPLITS[self.split]]
        return [FrameFolder(folder) for part in parts for folder in listing(part) if folder.is_dir()]

    def mask_files(self, video: Video) -> dict[str, Path]:
        assert video.path
        path = self.expect(video.path / "GroundTruth" / f"{video.name}Def.dat")
        entries = _defined(path, r"Frame number:\s*(\d+)\s*File name:\s*(\S+)")
        fits = entries and all(int(number) < video.count() for number, _ in entries)
        require(fits, f"{path} does not list frames of {video.name}: unpack FBMS again.")
        return {video.name_of(int(number)): path.parent / name for number, name in entries}

    def read_truth(self, path: Path) -> np.ndarray:
        """Grey masks have a black background, and colour masks a white one."""
        values, name = np.asarray(open_image(path)), path.parent.parent.name
        values, background = (values[..., :3] @ [65536, 256, 1], 0xFFFFFF) if values.ndim == 3 else (values, 0)
        regions = _defined(path.with_name(f"{name}Def.dat"), r"Scale of region (\d+):\s*(\d+)")
        still = [int(value) for region, value in regions if int(region) in self.scenery.get(name, [])]
        return np.isin(values, [background, *still], invert=True).view(np.uint8)

    def score(self, video: Video, predicted: Predicted) -> Scores:
        overlaps = np.zeros(4)
        for index in self.annotated(video):
            overlaps += np.bincount((2 * self.truth(video, index) + (predicted(index) > 0)).ravel(), minlength=4)
        precision, recall = matched_precision_recall(overlaps.reshape(2, 2))
        return super().score(video, predicted) | _f_score(100 * precision, 100 * recall)

    def combine(self, videos: dict[str, Scores]) -> Scores:
        means = super().combine(videos)
        return means | _f_score(means["precision"], means["recall"]) | {"split": self.split}


def _defined(path: Path, pattern: str) -> list[tuple[str, str]]:
    return re.findall(pattern, path.read_text(encoding="utf-8-sig", errors="replace"), re.IGNORECASE)


def _f_score(precision: float, recall: float) -> Scores:
    return {"precision": precision, "recall": recall, "F-score": harmonic_mean(precision, recall)}
