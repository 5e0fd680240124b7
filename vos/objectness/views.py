"""OnAVOS's random views of a frame, for fine-tuning and test-time augmentation."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.geometry import Size, resize, resize_labels, scaled, size_of


def _gamma(z: float) -> float:
    return math.log(0.5 + z / math.sqrt(2)) / math.log(0.5 - z / math.sqrt(2))


SCALE_RANGE = 0.7, 1.3
GAMMA_RANGE = _gamma(0.05), _gamma(-0.05)


@dataclass(frozen=True)
class View:
    scale: float = 1.0
    flip: bool = False
    gamma: float = 1.0

    @classmethod
    def draw(cls, random: np.random.Generator) -> "View":
        # Scales come in steps of 0.1, because every new input size costs the convolutions a plan and its memory.
        return cls(round(random.uniform(*SCALE_RANGE), 1), random.random() < 0.5, _gamma(random.uniform(-0.05, 0.05)))

    @classmethod
    def several(cls, count: int, random: np.random.Generator) -> list["View"]:
        """The frame as it is, and `count - 1` random views."""
        return [cls(), *(cls.draw(random) for _ in range(count - 1))]

    def image(self, frame: np.ndarray) -> np.ndarray:
        curve = np.round(255 * (np.arange(256) / 255) ** self.gamma).astype(np.uint8)
        return self._flipped(cv2.LUT(resize(frame, scaled(size_of(frame), self.scale)), curve))

    def labels(self, labels: np.ndarray) -> np.ndarray:
        return self._flipped(resize_labels(labels, scaled(size_of(labels), self.scale)))

    def undo(self, probability: np.ndarray, size: Size) -> np.ndarray:
        return resize(self._flipped(probability), size)

    def _flipped(self, image: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(image[:, ::-1]) if self.flip else image
