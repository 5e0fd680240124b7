"""How far a fix reaches."""

from dataclasses import dataclass

import numpy as np

from vos.errors import require_count
from vos.pixels.geometry import box_of, grow, iou


@dataclass(frozen=True)
class Settling:
    """When a new track has met the old one. conf/fixing/default.yaml explains the numbers."""

    rim: float
    fade: float
    least_difference: float
    most_difference: float
    least_overlap: float
    most_hidden: float
    frames: int
    absent_frames: int

    def __post_init__(self) -> None:
        require_count("fixing.settling.frames", self.frames)
        require_count("fixing.settling.absent_frames", self.absent_frames)

    def difference(self, old: np.ndarray, new: np.ndarray) -> float:
        """The share of two boolean masks in which they differ by more than a thin rim."""
        if iou(old, new) < self.least_overlap:
            return 1.0
        left, top, right, bottom = box_of(old | new) or (0, 0, 1, 1)
        radius = max(1, round(self.rim * max(old.shape)))
        thick = grow(grow(np.pad((old ^ new)[top:bottom, left:right], 1), -radius), radius)
        return float(np.count_nonzero(thick) / (np.count_nonzero(old | new) or 1))

    def tolerance(self, old: np.ndarray, drawn: np.ndarray) -> float:
        """The difference that is no change. It is less for a small fix, which would otherwise end where it began."""
        return float(np.clip(self.fade * self.difference(old, drawn), self.least_difference, self.most_difference))
