"""Frames that tell how a run went."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vos.pixels.geometry import fit, resize, resize_labels
from vos.runs.record import Record
from vos.video.base import Video
from vos.video.masks import read_mask

SIDE = 640


@dataclass(frozen=True)
class Picture:
    index: int
    frame: np.ndarray
    labels: np.ndarray


def pictures(output: Path, video: Video, indices: list[int]) -> list[Picture]:
    """Small frames at these ascending indices, with the masks that the run wrote."""
    size = fit(video.size, SIDE)
    masks = (read_mask(output / "masks" / video.name / f"{video.stem(index)}.png") for index in indices)
    return [
        Picture(index, resize(frame, size), resize_labels(labels, size))
        for index, frame, labels in zip(indices, video.read(indices), masks, strict=True)
    ]


def least_confident(record: Record, count: int) -> list[int]:
    """The indices of the frames most worth checking."""
    return lowest(record.confidences, count)


def lowest(values: list[float], count: int) -> list[int]:
    """The positions of the lowest values, in order, kept apart so that one bad stretch does not fill the list."""
    chosen: list[int] = []
    gap = max(1, len(values) // (3 * count))
    for index in np.argsort(values, kind="stable").tolist():
        if len(chosen) < count and all(abs(index - other) >= gap for other in chosen):
            chosen.append(index)
    return sorted(chosen)
