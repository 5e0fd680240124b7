"""What is known of one object over the frames in hand. Frames go by position, which counts the distinct ones."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from vos.pixels.geometry import Size, box_of, resize
from vos.pixels.prediction import Identity
from vos.seeding.base import Seed
from vos.seeding.keyframes.keyframe import Keyframe, mean_under
from vos.tracking.base import Estimate, Track

FAINT = 8  # of 255: fainter probabilities are not kept


@dataclass(frozen=True)
class Patch:
    """An estimate, cropped to its object so that many fit in memory."""

    left: int
    top: int
    levels: np.ndarray
    """uint8 [h, w]"""
    area: int
    confidence: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Patch | None":
        levels = cv2.convertScaleAbs(estimate.probability, alpha=255)
        left, top, right, bottom = box_of(levels > FAINT) or (0, 0, 0, 0)
        levels = levels[top:bottom, left:right].copy()
        area = int(np.count_nonzero(levels > 127))
        return cls(left, top, levels, area, estimate.confidence) if area else None

    @property
    def where(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + self.levels.shape[0], self.left : self.left + self.levels.shape[1]]

    def probability(self, size: Size) -> np.ndarray:
        whole = np.zeros(size, np.float32)
        whole[self.where] = self.levels / np.float32(255)
        return whole

    def adjoins(self, other: "Patch") -> bool:
        """Whether it touches `other` from outside."""
        rim = max(2, round(other.area**0.5 / 10))
        levels = cv2.dilate(np.pad(self.levels, rim), np.ones((2 * rim + 1,) * 2, np.uint8))
        grown = replace(self, left=self.left - rim, top=self.top - rim, levels=levels)
        return grown.shared(other) > 0 and 2 * self.shared(other) < self.area

    def shared(self, other: "Patch") -> int:
        """How many pixels both hold."""
        down, right = other.top - self.top, other.left - self.left
        ours, theirs = self.levels[max(down, 0) :, max(right, 0) :], other.levels[max(-down, 0) :, max(-right, 0) :]
        height, width = np.minimum(ours.shape, theirs.shape)
        return int(np.count_nonzero(np.minimum(ours[:height, :width], theirs[:height, :width]) > 127))


@dataclass(eq=False)
class Trail:
    seed: Seed
    origin: int
    """The seed's position."""
    category: str
    signature: np.ndarray
    patches: dict[int, Patch] = field(default_factory=dict)
    track: Track | None = None
    """Goes on forwards; None once the object has gone."""
    identity: Identity | None = None
    belief: float = 0.0
    agreement: float = 0.0
    """The best that the judge has thought of it in any stretch, so that standing still costs it nothing."""

    def coverage(self, position: int, key: Keyframe) -> np.ndarray:
        """float32, on the keyframe's grid."""
        patch = self.patches.get(position)
        return resize(patch.probability(key.frame.shape[:2]), key.grid) if patch else np.zeros(key.grid, np.float32)

    def coverages(self, keyframes: dict[int, Keyframe]) -> dict[Keyframe, np.ndarray]:
        return {key: self.coverage(at, key) for at, key in keyframes.items() if at in self.patches}

    def salience(self, keyframes: dict[int, Keyframe]) -> float:
        return sum(key.salience(coverage) for key, coverage in self.coverages(keyframes).items())

    def beliefs(self, keyframes: dict[int, Keyframe]) -> list[float]:
        return [mean_under(coverage**2, key.wanted) for key, coverage in self.coverages(keyframes).items()]

    def clings_to(self, other: "Trail") -> float:
        """The share of its frames on which it lies against a larger `other`, as a tail or a shadow does."""
        pairs = ((patch, other.patches.get(at)) for at, patch in self.patches.items())
        return float(np.mean([bool(host and host.area > patch.area and patch.adjoins(host)) for patch, host in pairs]))

    def things(self, keyframes: dict[int, Keyframe]) -> list[float]:
        """The judge's beliefs that it is any object at all."""
        return [
            mean_under(one**2, np.maximum(key.objectness, key.wanted)) for key, one in self.coverages(keyframes).items()
        ]


def better_half(values: list[float]) -> float:
    """The mean of the higher half, and of two at least: an object may rest, but one frame is no evidence."""
    return float(np.mean(sorted(values, reverse=True)[: max(2, (len(values) + 1) // 2)] or [0]))
