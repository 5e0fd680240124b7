"""A stream of frames as stretches: shots, or pieces of long ones, without the frames that merely repeat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from vos.pixels.cuts import with_cuts
from vos.pixels.geometry import size_of

SKETCH_SIDE = 240


@dataclass
class Stretch:
    starts_shot: bool
    ends_shot: bool = False
    frames: list[np.ndarray] = field(default_factory=list)
    indices: list[list[int]] = field(default_factory=list)
    """For each frame, its index in the stream and those of its repeats."""


def sketch(frame: np.ndarray) -> np.ndarray:
    """Small enough to average a codec's noise away. Whole factors are OpenCV's quick ones."""
    factor = min(max(2, max(size_of(frame)) // SKETCH_SIDE), *size_of(frame))
    height, width = (side // factor for side in size_of(frame))
    return cv2.resize(frame[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA)


def stretches(frames: Iterable[np.ndarray], longest: int, tolerance: int) -> Iterator[Stretch]:
    """A frame repeats the one before if their sketches differ nowhere by more than `tolerance` levels."""
    stretch, start, shown = Stretch(True), 0, np.zeros(0)
    for index, (frame, cut) in enumerate(with_cuts(frames)):
        if cut or index - start == longest:
            stretch.ends_shot = cut
            yield stretch
            stretch, start = Stretch(cut), index
        small = sketch(frame)
        if stretch.frames and cv2.norm(small, shown, cv2.NORM_INF) <= tolerance:
            stretch.indices[-1].append(index)
        else:
            stretch.frames.append(frame)
            stretch.indices.append([index])
            shown = small
    stretch.ends_shot = True
    yield stretch
