"""Samples of more than 8 bits, which may fill only a sliver of their range, as those of thermal cameras do."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

SAMPLED_FRAMES = 32
FILLED = 0.3  # samples that span this share of their type's range are a finished picture; 14 bits in 16 are not
OVERSHOOT = 0.1  # resampling leaves floats a little outside 0 to 1


@dataclass(frozen=True)
class Stretch:
    """The samples that become 0 and 255. One stretch serves a whole clip, so that nothing flickers."""

    low: float
    high: float

    @classmethod
    def of(cls, pictures: Iterable[np.ndarray]) -> "Stretch":
        low, high, white = np.inf, -np.inf, 1
        for picture in pictures:
            white = 1 if picture.dtype.kind == "f" else 65535
            samples = cv2.medianBlur(picture.astype(np.float32), 3)  # a dead or hot pixel must not set the range
            finite = np.isfinite(samples)
            low, high = samples.min(initial=low, where=finite), samples.max(initial=high, where=finite)
        inside = -OVERSHOOT * white <= low and high <= (1 + OVERSHOOT) * white
        narrow = low < high and not (inside and high - low >= FILLED * white)
        return cls(float(low), float(high)) if narrow else cls(0, white)

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """[H, W] or [H, W, 3] of any type, as uint8."""
        levels = (picture.astype(np.float32) - self.low) * (255 / (self.high - self.low))
        return np.nan_to_num(levels.clip(0, 255)).round().astype(np.uint8)


def as_rgb(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture
