"""The cheap look at every frame, which says where a close one is due."""

import cv2
import numpy as np

from vos.pixels.cues import BACKGROUND_SIZE, LEVEL_NOISE, Background
from vos.pixels.geometry import grow, resize_labels, size_of
from vos.tracking.discovery.trail import Trail


class Scan:
    """Change against the background of `frames`, which are by position."""

    def __init__(self, frames: dict[int, np.ndarray], surprise: float) -> None:
        self.frames, self.surprise = frames, surprise
        self.background = Background.over(list(frames.values()))
        self.dismissed = np.zeros(BACKGROUND_SIZE, bool)
        self._changes: dict[int, np.ndarray] = {}

    @property
    def steady(self) -> bool:
        """Whether the camera stands still enough for a new object to show as change."""
        return bool(np.median(self.background.spread) < 2 * LEVEL_NOISE)

    def unexplained(self, position: int, trails: list[Trail]) -> np.ndarray:
        """Boolean: the changes that touch no trail, as its shadow would, and that no close look has dismissed."""
        if position not in self._changes:
            surprise = self.background.surprise(self.background.change(self.frames[position]))
            self._changes[position] = cv2.blur(surprise, (2, 2)) > self.surprise
        changed = self._changes[position] & ~self.dismissed
        if not changed.any():
            return changed
        tracked = np.zeros(size_of(self.frames[position]), bool)
        for patch in filter(None, (trail.patches.get(position) for trail in trails)):
            tracked[patch.where] |= patch.levels > 127
        count, pieces = cv2.connectedComponents(changed.view(np.uint8))
        touched = np.bincount(pieces[grow(resize_labels(tracked, BACKGROUND_SIZE), 2)], minlength=count) > 0
        return changed & ~touched[pieces]

    def dismiss(self, position: int, trails: list[Trail]) -> None:
        self.dismissed |= grow(self.unexplained(position, trails), 2)
