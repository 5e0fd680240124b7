"""What a seeder is and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vos.hardware import Hardware
from vos.video.base import Video


@dataclass(frozen=True)
class Seed:
    index: int
    labels: np.ndarray
    """uint8 [H, W] object ids, at the video's working or full size."""
    confidence: float = 1.0
    reason: str = ""
    """Why this was chosen, for the user to read."""
    complete: bool = True
    """Whether objects that it leaves out are absent. If not, their tracks go on."""
    probability: np.ndarray | None = None
    """float32 [H, W] at the working size, from seeders that have a soft map of their one object."""

    def without_pixels(self) -> "Seed":
        return Seed(self.index, np.zeros((0, 0), np.uint8), self.confidence, self.reason)


class Seeder(ABC):
    @property
    def costly(self) -> bool:
        """Whether its seeds are cached. Your own seeder's are not, since nothing tells all that they depend on."""
        return type(self).__module__.startswith("vos.")

    def check(self, video: Video) -> None:  # noqa: B027
        """Raise `VosError` if this video cannot be seeded. Runs before any model loads."""

    def load(self, hardware: Hardware) -> None:  # noqa: B027
        """Load the networks. Runs once, before the first video."""

    @abstractmethod
    def seeds(self, video: Video) -> Iterator[Seed]:
        """Seeds in frame order. If there is no object: one seed with an empty mask, and the reason."""
