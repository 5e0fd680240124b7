"""Carrying masks across easy frames by optical flow, which costs a small part of a network's pass."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.flow import InverseSearchFlow
from vos.pixels.geometry import Box, box_of, hull, iou, resize, scaled, size_of
from vos.pixels.window import Window
from vos.tracking.base import Estimate

FLOW_PIXELS = 160 * 160
MARGIN = 0.1
_flow = InverseSearchFlow(quick=True)


@dataclass(frozen=True)
class Still:
    """A frame whose mask is known."""

    frame: np.ndarray
    estimate: Estimate

    @property
    def box(self) -> Box | None:
        return box_of(self.estimate.probability > 0.5)


def fill(
    before: Still, frames: list[np.ndarray], after: Still, agreement: float, look: Callable[[np.ndarray, Box], Estimate]
) -> list[Estimate]:
    """Estimates for the `frames` between two known ones, from the middle outwards.

    The middle frame takes both neighbours' masks along the flow. Where those overlap by less than `agreement`, or the
    object comes or goes, it is `look`ed at instead, round the given box.
    """
    boxes = [box for box in (before.box, after.box) if box]
    if not frames or not boxes:
        return [after.estimate] * len(frames)
    middle = len(frames) // 2
    frame, share = frames[middle], (middle + 1) / (len(frames) + 1)
    estimate, box = None, boxes[0]
    if len(boxes) == 2:
        first, second = np.array(boxes)
        window = Window.around(size_of(frame), hull(first, second), MARGIN)
        # Starting from the boxes' own motion lets a small search find a fast object.
        shift = (second - first).reshape(2, 2).mean(axis=0)
        early, late = (
            _carried(before, frame, window, -share * shift),
            _carried(after, frame, window, (1 - share) * shift),
        )
        probability = window.place(cv2.addWeighted(early, 1 - share, late, share, 0))
        overlap = iou(early > 0.5, late > 0.5)
        if overlap >= agreement:
            estimate = Estimate(probability, min(before.estimate.confidence, after.estimate.confidence, overlap))
        box = hull(first + share * (second - first), box_of(probability > 0.5) or first)
    known = Still(frame, estimate or look(frame, box))
    return [
        *fill(before, frames[:middle], known, agreement, look),
        known.estimate,
        *fill(known, frames[middle + 1 :], after, agreement, look),
    ]


def _carried(source: Still, frame: np.ndarray, window: Window, shift: np.ndarray) -> np.ndarray:
    """`source`'s probabilities as they would lie on `frame`, over `window`. The object is about `shift` away in it."""
    height, width = window.size
    small = scaled(window.size, min(1.5, (FLOW_PIXELS / (height * width)) ** 0.5))
    centre = np.add(window.box[:2], (np.array([width, height]) - 1) / 2) + shift.round()
    moved, probability = (
        cv2.getRectSubPix(image, (width, height), centre.tolist())
        for image in (source.frame, source.estimate.probability)
    )
    flow = _flow(resize(frame[window.area], small), resize(moved, small)) * np.float32(width / small[1])
    return cv2.remap(
        probability,
        resize(flow, window.size),
        None,
        cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP,
        None,
        cv2.BORDER_REPLICATE,
    )
