"""The frames that matting works on, and how they move."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from vos.exports.matting.evidence import Plate
from vos.exports.matting.planes import blurred, depth_in, filled
from vos.pixels.flow import grey
from vos.pixels.geometry import disk, grow, resize, seamless, size_of
from vos.video.masks import object_ids

Area = tuple[slice, slice]
CORNERS, FEWEST_CORNERS = 300, 12
SMALLEST_FLOW_SIDE = 64  # OpenCV's pyramid fails on smaller images


@dataclass
class View:
    """`zoom` is its size over that of a 480p frame. `camera` takes the scenery of the view before it to its own."""

    picture: np.ndarray
    labels: np.ndarray
    camera: np.ndarray | None = None
    repeats: int = 1

    @property
    def zoom(self) -> float:
        return max(1, max(self.labels.shape) / 854)

    @cached_property
    def mask(self) -> np.ndarray:
        return self.labels > 0

    def sealed(self, seam: float) -> "View":
        """With the gaps closed where two objects come within `seam` pixels at 480p of each other."""
        ids, reach = object_ids(self.labels), round(seam * self.zoom / 2)
        if len(ids) < 2:
            return self
        gaps = seamless([self.labels == label for label in ids], reach) & ~self.mask
        return View(self.picture, np.where(gaps, cv2.dilate(self.labels, disk(reach)), self.labels))

    @cached_property
    def clear(self) -> np.ndarray:
        """From 0 on the objects to 1 where no blur or stray of theirs reaches."""
        return (-depth_in(self.mask) / self.zoom / 6 - 2 / 3).clip(0, 1) ** 2


def distinct(views: Iterable[View], tolerance: float) -> Iterator[View]:
    """One view for each run of equal frames, as a change of frame rate or a still scene leaves them."""
    held = None
    for view in views:
        if held and _are_equal(held, view, tolerance):
            held.repeats += 1
            continue
        if held:
            yield held
            view.camera = _camera(held, view)
        held = view
    if held:
        yield held


def _are_equal(first: View, second: View, tolerance: float) -> bool:
    """Whether the objects look the same to within `tolerance` levels, and their masks differ only at the rim."""
    left, top, width, height = cv2.boundingRect((first.mask | second.mask).view(np.uint8))
    if not width:
        return False  # there is nothing to keep steady, and each may show more of the scenery
    area = np.s_[top : top + height, left : left + width]
    change = blurred(cv2.subtract(grey(first.picture[area]), grey(second.picture[area]), dtype=cv2.CV_32F), 1)
    if np.abs(change).max() > tolerance:
        return False
    reach = round(2 * first.zoom)
    return not any(
        (one & ~grow(other, reach)).any() for one, other in [(first.mask, second.mask), (second.mask, first.mask)]
    )


def _camera(first: View, second: View) -> np.ndarray | None:
    """The homography of the scenery, or None after a cut or where there is too little to go by."""
    size = tuple(round(side / first.zoom) for side in first.labels.shape)
    before, after = (resize(grey(view.picture), size) for view in (first, second))
    corners = cv2.goodFeaturesToTrack(before, CORNERS, 0.01, 12, mask=(resize(first.clear, size) > 0.99).view(np.uint8))
    if corners is None or len(corners) < FEWEST_CORNERS:
        return None
    ends, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
    corners, ends = ((points[found > 0] + 0.5) * first.zoom - 0.5 for points in (corners, ends))
    if len(corners) < FEWEST_CORNERS:
        return None
    camera, fits = cv2.findHomography(corners, ends, cv2.RANSAC, first.zoom)
    return camera if camera is not None and fits.mean() > 0.4 else None


def plate_of(views: Sequence[View], own: int, area: Area, gaps: Sequence[int]) -> Plate:
    """The background in an `area` of `views[own]`, from the views that are these `gaps` before and after it."""
    picture = views[own].picture[area]
    colours, seen = np.zeros(picture.shape, np.float32), np.zeros(size_of(picture), np.float32)
    for step in (-1, 1):
        there = np.array([[1, 0, area[1].start], [0, 1, area[0].start], [0, 0, 1]], float)
        for other in range(own + step, -1 if step < 0 else len(views), step):
            if (camera := views[other + (step < 0)].camera) is None:
                break
            there = (camera if step > 0 else np.linalg.pinv(camera)) @ there
            if abs(other - own) in gaps:
                shown, clear = (
                    cv2.warpPerspective(one, there, seen.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
                    for one in (views[other].picture, views[other].clear)
                )
                colours += clear[..., None] * shown
                seen += clear
    return Plate(colours / (255 * seen[..., None] + 1e-6), np.minimum(seen, 1))


def flow_of(view: View, other: View, area: Area) -> np.ndarray | None:
    """Where the objects in an `area` of `view` are in `other`, carried past their outlines; None if they are gone."""
    mask, present = view.mask[area], np.zeros(256, np.uint8)
    present[view.labels[area]], present[0] = 1, 0
    here, there = (cv2.moments(cv2.LUT(one.labels, present)) for one in (view, other))
    if not there["m00"] or min(mask.shape) < SMALLEST_FLOW_SIDE * view.zoom:
        return None
    # Flow follows small motions best, so it starts from the objects' own leap and sees nothing of the scenery.
    leap = np.round([there[axis] / there["m00"] - here[axis] / here["m00"] for axis in ("m10", "m01")]).astype("f4")
    size = tuple(round(side / view.zoom) for side in mask.shape)
    pair = []
    for one, shift in ((view, 0 * leap), (other, leap)):
        picture, labels = (shifted(whole, area, shift) for whole in (one.picture, one.labels))
        pair.append(resize((blurred(labels > 0, 1) * (64 + np.float32(0.75) * grey(picture))).astype(np.uint8), size))
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*pair, None)
    inside = resize(blurred(mask, 2 * view.zoom), size) ** 4
    return leap + np.float32(view.zoom) * resize(filled(flow, inside / 8), size_of(mask))


def shifted(whole: np.ndarray, area: Area, flow: np.ndarray) -> np.ndarray:
    """What `whole` has where `flow`, one for all pixels or one for each, points from an `area`."""
    columns, rows = (np.arange(side.start, side.stop, dtype=np.float32) for side in area[::-1])
    places = np.dstack(np.meshgrid(columns, rows)) + flow
    return cv2.remap(whole, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
