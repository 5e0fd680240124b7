"""What a tracker is and what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from vos.errors import VosError
from vos.hardware import Hardware
from vos.video.base import Video


@dataclass(frozen=True)
class Estimate:
    probability: np.ndarray
    """float32 [H, W] at the frame's size."""
    confidence: float
    """In the mask or, if that is empty, in the object's absence."""
    gone: bool = False
    """Whether the object has left the picture."""


def certainty(probability: np.ndarray) -> float:
    """From 0 to 1: how far the object's pixels are from undecided. 0 if there are none."""
    inside = probability[probability > 0.5]
    return float(2 * inside.mean() - 1) if len(inside) else 0.0


class Track(ABC):
    """One object in one video, in one direction. Its state is bounded and shared with no other track."""

    @abstractmethod
    def step(self, frame: np.ndarray) -> Estimate:
        """The object on the next frame, uint8 RGB [H, W, 3]."""

    @abstractmethod
    def lose(self) -> None:
        """Forget where the object was, as after a cut, but not how it looks."""

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        """The object on the next few frames, for tracks that gain from seeing ahead."""
        return [self.step(frame) for frame in frames]


class Tracker(ABC):
    """Holds the networks that all its tracks share."""

    look_ahead = 1
    """How many frames its tracks like to be given at once. It is read after `load`."""

    def load(self, hardware: Hardware) -> None:  # noqa: B027
        """Load the networks. Runs once, before the first video."""

    def announce(self, video: Video) -> None:  # noqa: B027
        """Log what the user should know before this video starts."""

    def average_views(self, count: int) -> bool:
        """Return True to take on test-time augmentation with `count` views. Otherwise each view gets a track."""
        return False

    @abstractmethod
    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        """Begin following the non-empty boolean `mask` [H, W] on `frame`. All chance comes from `random`."""


class NoTracker(Tracker):
    """For seeders that seed every frame."""

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        raise VosError("tracker=none needs a seed on every frame, which this seeder does not give: choose a tracker.")
