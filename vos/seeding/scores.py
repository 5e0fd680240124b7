"""Measures of a mask and of a frame's motion that need no learning."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vos.pixels.cues import FLOW_NOISE
from vos.pixels.flow import Flow, magnitude, without_camera


def solidity(logits: np.ndarray, quality: float) -> float:
    """From 0 to 1: the IoU that SAM expects, times how little the mask depends on where its logits are cut.

    Reflections, spray and dust have no firm outline, and score low.
    """
    return quality * int(np.count_nonzero(logits > 1)) / max(int(np.count_nonzero(logits > -1)), 1)


@dataclass(frozen=True)
class Motion:
    """A frame's flow without the camera's part, for looking at. The judge reads `vos.pixels.cues` instead."""

    flow: np.ndarray
    """float32 [H, W, 2], in pixels."""

    @classmethod
    def between(cls, frame: np.ndarray, neighbour: np.ndarray, flow: Flow) -> "Motion":
        return cls(without_camera(flow(frame, neighbour)))

    @cached_property
    def strength(self) -> np.ndarray:
        """Speed from 0 to 1, where 1 is the peak, or well above noise if nothing moves that fast."""
        speed = magnitude(self.flow)
        return np.minimum(speed / max(np.quantile(speed, 0.997), 6 * FLOW_NOISE), 1)

    @property
    def moving(self) -> np.ndarray:
        return self.strength > 0.2
