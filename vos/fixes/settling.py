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
    incidental: float
    least_difference: float
    most_difference: float
    least_overlap: float
    most_hidden: float
    frames: int
    absent_frames: int

    def __post_init__(self) -> None:
        require_count("fixing.settling.frames", self.frames)
        require_count("fixing.settling.absent_frames", self.absent_frames)

    def tolerances(self, old: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        """The gain and the loss that are no change. Two tracks always differ somewhat, so only what the drawing did
        is watched closely: the more closely the less it did, or a small fix would end where it began."""
        change = self._change(old, drawn)
        watched = np.clip(self.fade * change, self.least_difference, self.most_difference)
        return np.where(change >= self.incidental * change.sum(), watched, self.most_difference)

    def agree(self, old: np.ndarray, new: np.ndarray, tolerances: np.ndarray) -> bool:
        return iou(old, new) >= self.least_overlap and bool((self._change(old, new) <= tolerances).all())

    def _change(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """What a boolean mask has gained and what it has lost, without thin rims, as shares of the two together."""
        left, top, right, bottom = box_of(old | new) or (0, 0, 1, 1)
        radius = max(1, round(self.rim * max(old.shape)))
        parts = (np.pad(part[top:bottom, left:right], 1) for part in (new & ~old, old & ~new))
        thick = [np.count_nonzero(grow(grow(part, -radius), radius)) for part in parts]
        return np.array(thick) / (np.count_nonzero(old | new) or 1)
