"""What the carry network is shown of a frame that lies between two known ones.

Its weights were trained on these numbers, so they are no settings.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from vos.pixels.colours import likeness, strongest
from vos.pixels.flow import InverseSearchFlow, along, grey, magnitude, pixel_grid
from vos.pixels.geometry import Box, grow, hull, resize, size_of
from vos.pixels.pyramid import Pyramid, placement
from vos.pixels.window import Window
from vos.threads import in_parallel
from vos.tracking.base import Estimate

CHANNELS = 16
BLEND = 0
MARGIN = 0.15
SIDES = 64, 96, 128, 160, 192  # of the square that a window is shown as
FLOW_SIDE = 128
STRETCH = 20  # levels for the root of a difference
SCENERY_SIZE, SCENERY_MARGIN, SCENERY_STEP = (128, 128), 0.6, 14  # where the camera's motion is measured
_flow = InverseSearchFlow(quick=True)


@dataclass(frozen=True)
class Still:
    """A frame whose mask is known."""

    picture: Pyramid
    estimate: Estimate
    box: Box | None
    """Round the object's body, without the ropes that may hang on it."""

    @cached_property
    def levels(self) -> Pyramid:
        return Pyramid(cv2.convertScaleAbs(self.estimate.probability, alpha=255))


class Evidence:
    """For a `picture` that is `share` of the way from `before` to `after`, which both show the object."""

    def __init__(self, before: Still, picture: Pyramid, after: Still, share: float) -> None:
        first, second = np.array([before.box, after.box])
        self.expected = first + share * (second - first)
        """The object's box, if it moves steadily."""
        size = size_of(before.estimate.probability)
        # Starting from the boxes' own motion lets a small search find a fast object.
        shift = (second - first).reshape(2, 2).mean(axis=0)
        shifts = (-share * shift).round(), ((1 - share) * shift).round()
        self.window = Window.around(size, hull(first - np.tile(shifts[0], 2), second - np.tile(shifts[1], 2)), MARGIN)
        side = min(SIDES, key=lambda side: abs(side - np.prod(self.window.size) ** 0.5))
        self.to_frame, self.picture = placement(self.window.box, (side, side)), picture
        self.view = picture.view(self.to_frame, (side, side))
        sources = in_parallel(partial(_Source, self), (before, after), shifts)
        self.near, self.far = sources if share <= 0.5 else sources[::-1]
        weight = min(share, 1 - share)
        self.blend = cv2.addWeighted(self.near.carried_levels, 1 - weight, self.far.carried_levels, weight, 0)

    def maps(self) -> np.ndarray:
        """uint8 [S, S, CHANNELS]."""
        near, far = self.near, self.far
        pictures, levels = np.vstack([near.view, far.view]), np.vstack([near.levels, far.levels])
        colour = likeness(self.view, pictures, levels > 191, levels < 64)
        # Whichever side shows the scenery at a place says whether something has moved in there.
        new = cv2.min(*(cv2.max(side.change, side.was_there) for side in (near, far)))
        sides = [one for side in (near, far) for one in (side.carried_levels, side.error, side.was_there, side.change)]
        speed = cv2.min(near.speed, far.speed)
        return cv2.merge([self.blend, colour, new, speed, *sides, _difference(near.scene, far.scene), self.view])

    def agreement(self, mask: np.ndarray, sliver: int) -> float:
        """From 0 to 1. It is a half where the two sides' masks differ by a band of `sliver` cells all round `mask`.

        Thinner differences do not count, since the network settles those as well as SAM does.
        """
        apart = cv2.absdiff(self.near.carried_levels, self.far.carried_levels)
        thick = cv2.morphologyEx(apart, cv2.MORPH_OPEN, np.ones((sliver, sliver), np.uint8))
        outline = cv2.countNonZero(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, None)) / 2
        return 1 / (1 + cv2.sumElems(thick)[0] / 255 / sliver / max(outline, 1))

    def unchanged(self, tolerance: float, sliver: int) -> np.ndarray:
        """Boolean: the inside of what both sides call the object, where it looks as on one of them."""
        near, far = self.near, self.far
        error = cv2.blur(cv2.min(near.error, far.error), (sliver, sliver))
        held = (cv2.min(near.carried_levels, far.carried_levels) > 191) & (error <= STRETCH * tolerance**0.5)
        return grow(held, -(sliver // 2))

    def mismatch(self) -> float:
        """Grey levels by which the object looks unlike both sides, beyond how they differ from each other."""
        inside = (self.blend > 127).view(np.uint8)
        near, far = self.near.carried_view, self.far.carried_view
        between, *unlike = (
            max(cv2.mean(cv2.absdiff(*pair), inside)) for pair in ((near, far), (self.view, near), (self.view, far))
        )
        return min(unlike) - between


class _Source:
    """A known frame, laid over the one in between. The object is about `shift` pixels away on it."""

    def __init__(self, target: Evidence, still: Still, shift: np.ndarray) -> None:
        self.own_view, size = target.view, size_of(target.view)
        to_still = placement(target.window.box + np.tile(shift, 2), size)
        self.view, self.levels = (image.view(to_still, size) for image in (still.picture, still.levels))
        side = min(size[0], FLOW_SIDE)
        flow = _flow.between(*(resize(grey(view), (side, side)) for view in (self.own_view, self.view)))
        flow = resize(flow * (size[0] / side), size)
        self.carried_view, self.carried_levels = (along(image, flow) for image in (self.view, self.levels))
        self.error = _difference(self.own_view, self.carried_view)
        # The still as the camera's motion alone would bring it here.
        camera = _camera(target.picture, still, target.window) @ target.to_frame
        self.scene, self.was_there = (image.view(camera, size) for image in (still.picture, still.levels))
        drift = cv2.transform(pixel_grid(size), (np.linalg.inv(to_still) @ camera - np.eye(3))[:2])
        self.speed = cv2.convertScaleAbs(cv2.sqrt(magnitude(flow - drift)), alpha=48)
        # Half of a change counts only beyond the neighbours' range, so that a slight misfit does not light up edges.
        nearest = cv2.min(cv2.max(self.own_view, cv2.erode(self.scene, None)), cv2.dilate(self.scene, None))
        self.change = _difference(self.own_view, cv2.addWeighted(self.scene, 0.5, nearest, 0.5, 0))


def _camera(picture: Pyramid, still: Still, window: Window) -> np.ndarray:
    """The matrix [3, 3] from the frame's pixels to the still's that fits the scenery round the object."""
    to_frame = placement(Window.around(window.frame, window.box, SCENERY_MARGIN).box, SCENERY_SIZE)
    theirs, ours = (grey(image.view(to_frame, SCENERY_SIZE)) for image in (still.picture, picture))
    taken = cv2.dilate(still.levels.view(to_frame, SCENERY_SIZE), np.ones((9, 9), np.uint8)) > 64
    spaced = np.s_[SCENERY_STEP // 2 :: SCENERY_STEP, SCENERY_STEP // 2 :: SCENERY_STEP]
    points = pixel_grid(SCENERY_SIZE)[spaced][~taken[spaced]]
    if len(points) >= 6:
        moved, found, _ = cv2.calcOpticalFlowPyrLK(theirs, ours, points, None, winSize=(9, 9), maxLevel=3)
        moved, points = moved[found[:, 0] > 0], points[found[:, 0] > 0]
    fit = cv2.estimateAffine2D(moved, points, None, cv2.LMEDS)[0] if len(points) >= 6 else None
    if fit is None or not np.isfinite(fit).all():
        return np.eye(3)
    return to_frame @ np.vstack([fit, [0, 0, 1]]) @ np.linalg.inv(to_frame)


_ROOTS = np.minimum(STRETCH * np.sqrt(np.arange(256)), 255).astype(np.uint8)


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """uint8 [H, W]: the largest in any channel, with small ones stretched."""
    return cv2.LUT(strongest(cv2.absdiff(first, second)), _ROOTS)
