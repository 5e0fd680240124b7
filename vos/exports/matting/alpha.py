"""A steady alpha for each frame, from the frames and their masks."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import cv2
import numpy as np

from vos.errors import require, require_count
from vos.exports.matting.evidence import evidence
from vos.exports.matting.planes import blurred, depth_in, dot
from vos.exports.matting.views import Area, View, distinct, flow_of, plate_of, shifted
from vos.pixels.geometry import fit, resize, resize_labels, size_of
from vos.threads import streamed

Item = TypeVar("Item")
CONTEXT = 32  # pixels at 480p that the network sees round an object


@dataclass
class _Estimate:
    view: View
    alpha: np.ndarray
    flows: list[tuple[Area, dict[int, np.ndarray]]]
    """For each area that holds objects, their flow to the views at the steps -1 and 1."""


@dataclass(frozen=True)
class Matting:
    """conf/export/cutout.yaml explains the settings."""

    largest_side: int
    reach: float
    seam: float
    plate_gaps: list[int]
    steadiness: float
    colour_change: float
    alpha_change: float
    equal_levels: float
    faint: float

    def __post_init__(self) -> None:
        require_count("export.cutout.matting.largest_side", self.largest_side)
        for gap in self.plate_gaps:
            require_count("export.cutout.matting.plate_gaps", gap)
        in_range = min(self.reach, self.colour_change, self.alpha_change) > 0 and 0 <= self.faint < 0.5
        require(
            in_range and min(self.steadiness, self.seam) >= 0,
            "An export.cutout.matting setting is out of range: see cutout.yaml.",
        )

    def alphas(self, frames: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
        """float32 [H, W] for each pair of a frame and its labels, at a size of at most `largest_side`."""
        views = distinct((self._view(*pair) for pair in frames), self.equal_levels)
        estimates = streamed(self._estimate, _windows(views, max(self.plate_gaps, default=1)))
        for near, own in _windows(estimates, 1):
            # Done in place, so that the next frame is steadied against this one's result.
            near[own].alpha = self._steadied(near, own)
            alpha = ((near[own].alpha - self.faint) / (1 - 2 * self.faint)).clip(0, 1)
            yield from [alpha] * near[own].view.repeats

    def _view(self, frame: np.ndarray, labels: np.ndarray) -> View:
        size = fit(size_of(frame), self.largest_side)
        return View(resize(frame, size), resize_labels(labels, size)).sealed(self.seam)

    def _estimate(self, views: list[View], own: int) -> _Estimate:
        from vos.exports.matting.network import alpha_of  # PyTorch takes seconds to import

        view = views[own]
        estimate = _Estimate(view, np.zeros(view.mask.shape, np.float32), [])
        for area in _areas(view.mask, round(CONTEXT * view.zoom)):
            mask, steps = view.mask[area], [step for step in (-1, 1) if 0 <= own + step < len(views)]
            flows = {step: flow for step in steps if (flow := flow_of(view, views[own + step], area)) is not None}
            still = np.zeros((*mask.shape, 2), np.float32)
            velocity = sum((step * flow for step, flow in flows.items()), still) / max(len(flows), 1)
            plate = plate_of(views, own, area, self.plate_gaps)
            alpha = alpha_of(evidence(view.picture[area] / np.float32(255), mask, velocity, plate))
            trust = (2 - 2 * np.abs(depth_in(mask)) / (self.reach * view.zoom)).clip(0, 1)
            estimate.alpha[area] = trust * alpha + (1 - trust) * mask
            estimate.flows.append((area, flows))
        return estimate

    def _steadied(self, near: list[_Estimate], own: int) -> np.ndarray:
        """Alpha, averaged with its neighbours' where flow lays the same colours and much the same edge over it."""
        view, steadied = near[own].view, near[own].alpha.copy()
        for area, flows in near[own].flows:
            alpha, picture = near[own].alpha[area], view.picture[area].astype(np.float32)
            total, weights = alpha.copy(), np.ones_like(alpha)
            for step, flow in flows.items():
                other = shifted(near[own + step].alpha, area, flow)
                change, solid = shifted(near[own + step].view.picture, area, flow) - picture, (alpha * other) ** 2
                colours = blurred(solid * dot(change, change), 3) / (blurred(solid, 3) + 1e-3)
                edges = blurred((other - alpha) ** 2, 2 * view.zoom)
                weight = self.steadiness * np.exp(-colours / self.colour_change**2 - edges / self.alpha_change**2)
                total += weight * other
                weights += weight
            steadied[area] = total / weights
        return steadied


def _areas(mask: np.ndarray, margin: int) -> list[Area]:
    """Boxes round the mask's parts, with this margin, that do not overlap."""
    covered = cv2.dilate(mask.view(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8))
    while True:
        outlines, _ = cv2.findContours(covered, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        areas = [np.s_[y : y + height, x : x + width] for x, y, width, height in map(cv2.boundingRect, outlines)]
        if all(covered[area].all() for area in areas):
            return areas
        for area in areas:
            covered[area] = 1


def _windows(items: Iterable[Item], reach: int) -> Iterator[tuple[list[Item], int]]:
    """For each item, those within `reach` of it, and its own position among them."""
    held: deque[Item | None] = deque([None] * reach, 2 * reach + 1)
    for item in chain(items, [None] * reach):
        held.append(item)
        if len(held) == held.maxlen:
            yield [one for one in held if one is not None], sum(held[place] is not None for place in range(reach))
