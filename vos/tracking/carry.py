"""Carrying masks across easy frames by optical flow, which costs a small part of a network's pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vos.pixels.flow import InverseSearchFlow
from vos.pixels.geometry import Box, box_of, hull, resize, scaled, size_of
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

    @cached_property
    def box(self) -> Box | None:
        return box_of(self.estimate.probability > 0.5)


@dataclass(frozen=True)
class Carrier:
    """`conf/tracker/memory.yaml` explains the settings."""

    agreement: float
    slack: float
    mismatch: float

    def fill(
        self, before: Still, frames: list[np.ndarray], after: Still, observe: Callable[[np.ndarray, Box], Estimate]
    ) -> list[Estimate]:
        """Estimates for the `frames` between two known ones, from the middle outwards.

        The middle frame takes both neighbours' masks along the flow. Where those disagree, or the object comes, goes
        or is hidden, the frame is `observe`d instead, round the given box.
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
            early, early_view, view = _carried(before, frame, window, -share * shift)
            late, late_view, _ = _carried(after, frame, window, (1 - share) * shift)
            blend = cv2.addWeighted(early, 1 - share, late, share, 0)
            probability, overlap = window.place(blend), self._overlap(early > 0.5, late > 0.5)
            inside = (resize(blend, size_of(view)) > 0.5).view(np.uint8)
            between, *unlike = (
                max(cv2.mean(cv2.absdiff(*pair), inside))
                for pair in ((early_view, late_view), (view, early_view), (view, late_view))
            )
            if overlap >= self.agreement and min(unlike) <= between + self.mismatch:
                estimate = Estimate(probability, min(before.estimate.confidence, after.estimate.confidence, overlap))
            box = hull(first + share * (second - first), box_of(probability > 0.5) or first)
        known = Still(frame, estimate or observe(frame, box))
        return [
            *self.fill(before, frames[:middle], known, observe),
            known.estimate,
            *self.fill(known, frames[middle + 1 :], after, observe),
        ]

    def _overlap(self, early: np.ndarray, late: np.ndarray) -> float:
        """Their IoU, forgiving a rim of `slack` pixels, which is much of a small object."""
        shared, either = int(np.count_nonzero(early & late)), int(np.count_nonzero(early | late))
        return shared / max(either - self.slack * 4 * shared**0.5, shared, 1)


def _carried(source: Still, frame: np.ndarray, window: Window, shift: np.ndarray) -> list[np.ndarray]:
    """Over `window`: `source`'s probabilities as they would lie on `frame`, and small copies of its picture carried
    likewise and of `frame`'s own. The object is about `shift` away in `source`."""
    height, width = window.size
    small = scaled(window.size, min(1.5, (FLOW_PIXELS / (height * width)) ** 0.5))
    centre = np.add(window.box[:2], (np.array([width, height]) - 1) / 2) + shift.round()
    moved, probability = (
        cv2.getRectSubPix(image, (width, height), centre.tolist())
        for image in (source.frame, source.estimate.probability)
    )
    view, moved = resize(frame[window.area], small), resize(moved, small)
    flow = _flow(view, moved)
    enlarged = resize(flow * np.float32(width / small[1]), window.size)
    flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    warped = (
        cv2.remap(*pair, None, flags, None, cv2.BORDER_REPLICATE) for pair in ((probability, enlarged), (moved, flow))
    )
    return [*warped, view]
