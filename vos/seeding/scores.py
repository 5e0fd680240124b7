"""How much a mask looks like the thing that moves."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vos.pixels.flow import Flow, magnitude, pixel_grid, without_camera
from vos.pixels.geometry import Size, distance_to, fit, resize, size_of

FLOW_SIDE = 854
GRID_SIDE = 320
NOISE = 0.5  # pixels at FLOW_SIDE
MOVING = 0.2  # of the peak speed
SIZE_POWER = 0.35
RING = 0.01, 0.05  # of the frame's side: near enough to be the surroundings, far enough to be clear of flow's blur


@dataclass(frozen=True)
class Motion:
    """A keyframe's flow without the camera's part, on a small grid."""

    flow: np.ndarray
    """float32 [h, w, 2], in pixels at `FLOW_SIDE`."""

    @classmethod
    def between(cls, frame: np.ndarray, neighbour: np.ndarray, flow: Flow) -> "Motion":
        size = fit(size_of(frame), FLOW_SIDE)
        raw = flow(resize(frame, size), resize(neighbour, size))
        return cls(resize(without_camera(raw), fit(size, GRID_SIDE)) * np.float32(FLOW_SIDE / max(size)))

    @property
    def size(self) -> Size:
        return size_of(self.flow)

    @cached_property
    def peak(self) -> float:
        return float(np.quantile(magnitude(self.flow), 0.997))

    @cached_property
    def strength(self) -> np.ndarray:
        """Speed from 0 to 1, where 1 is the peak, or well above noise if nothing moves that fast."""
        return np.minimum(magnitude(self.flow) / max(self.peak, 4 * NOISE), 1)

    @property
    def moving(self) -> np.ndarray:
        return self.strength > MOVING

    @cached_property
    def centrality(self) -> np.ndarray:
        """Whoever films keeps the subject near the middle."""
        offsets = (pixel_grid(self.size) + 0.5) / self.size[::-1] - 0.5
        return np.exp(-2.5 * np.square(offsets).sum(axis=2))

    def contrast(self, mask: np.ndarray, ignored: np.ndarray | None = None) -> tuple[float, float]:
        """How differently `mask` moves from its surroundings: from 0 to 1, and as a speed."""
        distance = distance_to(mask) / max(self.size)
        ring = (distance > RING[0]) & (distance <= RING[1])
        if ignored is not None and (ring & ~ignored).any():
            ring &= ~ignored
        if not ring.any():
            return 0.0, 0.0
        around = np.median(self.flow[ring], axis=0)
        inside, outside = (np.hypot(*(self.flow[where] - around).T) for where in (mask, ring))
        own, other = float(np.median(inside)), float(np.median(outside))
        speed = min(own, float(np.median(np.hypot(*self.flow[mask].T))))
        return max(own - other, 0) / (own + other + NOISE), speed

    def movement(self, mask: np.ndarray) -> float:
        """From 0 to 1: high if `mask` moves unlike its surroundings, and clearly faster than noise."""
        contrast, speed = self.contrast(mask)
        return contrast * speed / (speed + 4 * NOISE)

    def left_behind(self, mask: np.ndarray) -> np.ndarray:
        """Where things stand still while most of `mask` moves. Nowhere, if `mask` is at rest."""
        speeds = magnitude(self.flow)
        return speeds < MOVING * (np.median(speeds[mask]) - NOISE)

    def prominence(self, mask: np.ndarray) -> float:
        """Large and central, and not spread along the frame's edges as scenery is."""
        return float(mask.mean() ** SIZE_POWER * self.centrality[mask].mean() * self.enclosed(mask) ** 2)

    def in_boxes(self, boxes: np.ndarray, floor: float) -> np.ndarray:
        """A rough movement times prominence for boxes [N, 4] in 0..1, before they have masks."""
        corners, weight = (boxes * np.tile(self.size[::-1], 2)).astype(int), (floor + self.strength) * self.centrality
        means = [
            weight[min(top, bottom - 1) : bottom + 1, min(left, right - 1) : right + 1].mean()
            for left, top, right, bottom in np.maximum(corners, [0, 0, 1, 1])
        ]
        return means * (boxes[:, 2:] - boxes[:, :2]).prod(axis=1) ** SIZE_POWER

    @staticmethod
    def enclosed(mask: np.ndarray) -> float:
        """The share of the mask's outline that is not the frame's edge."""
        edge = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).sum()
        inner = np.count_nonzero(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, None)) / 2
        return float(inner / (edge + inner))
