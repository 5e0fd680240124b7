"""A box and clicks, read by SAM as a change to one object's mask."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from vos.errors import VosError, require
from vos.fixes.fix import Fix
from vos.hardware import Hardware
from vos.pixels.geometry import distance_to, grow, resize_labels
from vos.pixels.prediction import Prediction
from vos.pixels.window import Window
from vos.sam.encoder import Encoding
from vos.sam.model import INSIDE, OUTSIDE, load_sam, require_side
from vos.seeding.prompt import PromptSeeder
from vos.video.base import Video


class Prompter:
    """Clicks share one encoding of the frame, so each costs only a pass of the decoder."""

    def __init__(self, sam: str, hardware: Hardware, size: int, box_size: int, trust: float, rim: float) -> None:
        require_side("fixing.prompts.size", size)
        require_side("fixing.prompts.box_size", box_size)
        self.sam_name, self.hardware = sam, hardware
        self.size, self.box_size, self.trust, self.rim = size, box_size, trust, rim
        self.encoding = lru_cache(maxsize=4)(self._encode)
        self._in_box = lru_cache(maxsize=1)(self._segment_box)

    def __call__(self, video: Video, fix: Fix, present: np.ndarray) -> np.ndarray:
        """The boolean mask [H, W] at full size that `fix` makes of the `present` one."""
        self._check(video, fix)
        index = video.index_of(fix.frame)
        inside, outside = (_pixels(points, video) for points in (fix.points, fix.background))
        if fix.box is not None:
            mask = self._in_box(video, fix.frame, tuple(np.ravel(fix.box).tolist()))
        else:
            mask = present if self._adds(video, index, fix.keep, present, inside, outside) else np.zeros_like(present)
        for point in inside:
            if not mask[point[1], point[0]]:
                mask = mask | self._region(video, index, point, outside)
        for point in outside:
            if mask[point[1], point[0]]:
                spared = inside if len(inside) else _far_inside(mask, point)
                piece = _piece(mask, point)
                apart = not piece[spared[:, 1], spared[:, 0]].any() and 2 * piece.sum() <= mask.sum()
                mask = mask & ~piece if apart else self._without(mask, self._region(video, index, point, spared))
        return mask

    def _check(self, video: Video, fix: Fix) -> None:
        points = fix.background if fix.points is None or not np.size(np.array(fix.points, object)) else fix.points
        try:
            PromptSeeder(self.sam_name, fix.box, points, fix.background, fix.frame).check(video)
        except VosError as error:
            raise VosError(str(error).replace("seeder=prompt", "A fix").replace("seeder.", "")) from error
        require(fix.box is None or np.size(fix.box) == 4, "A fix is for one object: give one box.")

    def _adds(
        self, video: Video, index: int, keep: bool | None, present: np.ndarray, inside: np.ndarray, outside: np.ndarray
    ) -> bool:
        """Whether clicks mend the mask. Clicks that all lie on it, or only on something apart, mean another object."""
        if keep is not None or len(outside):
            return keep is not False
        beyond = [point for point in inside if not present[point[1], point[0]]]
        near = grow(present, self._radius(present))
        return bool(beyond) and any((near & self._region(video, index, point, outside)).any() for point in inside)

    def _encode(self, video: Video, index: int) -> Encoding:
        image = Window.whole(video.size).crop(video.frame(index), self.size)
        return load_sam(self.sam_name, self.hardware).encode(image)

    def _segment_box(self, video: Video, frame: int | None, box: tuple[float, ...]) -> np.ndarray:
        seeder = PromptSeeder(self.sam_name, list(box), frame=frame, size=self.box_size)
        seeder.load(self.hardware)
        return resize_labels(next(iter(seeder.seeds(video))).labels, video.full_size) > 0

    def _region(self, video: Video, index: int, point: np.ndarray, avoided: np.ndarray) -> np.ndarray:
        """The largest thing at `point` that SAM trusts and that covers none of the `avoided` points."""
        sam, window = load_sam(self.sam_name, self.hardware), Window.whole(video.size)
        places = (np.vstack([point, avoided]) + 0.5) / video.full_size[::-1]
        kinds = np.array([INSIDE] + [OUTSIDE] * len(avoided))
        decodings = [
            sam.decode(self.encoding(video, index), places[None, :count], kinds[None, :count])
            for count in sorted({1, len(places)})
        ]
        logits = np.concatenate([decoding.logits[0, 1:].cpu().numpy() for decoding in decodings])
        qualities = np.concatenate([decoding.quality[0, 1:].cpu().numpy() for decoding in decodings])
        columns, rows = (places * logits.shape[1]).astype(int).T
        misses = ((logits[:, rows, columns] > 0) != (kinds == INSIDE)).sum(axis=1)
        fitting = misses == misses.min()
        trusted = fitting & (qualities >= qualities[fitting].max() - self.trust)
        best = np.where(trusted, (logits > 0).sum(axis=(1, 2)), -1).argmax()
        return Prediction(index, 1, {1: window.paste(logits[best])}).labels(video.full_size) > 0

    def _without(self, mask: np.ndarray, region: np.ndarray) -> np.ndarray:
        """`mask` less `region`, and less the slivers that two outlines of one thing leave between them."""
        left, radius = mask & ~region, self._radius(mask)
        return left & (grow(grow(left, -radius), radius) | ~grow(region, 2 * radius))

    def _radius(self, mask: np.ndarray) -> int:
        return max(1, round(self.rim * max(mask.shape)))


def _pixels(points: Any, video: Video) -> np.ndarray:
    """int [N, 2]: the column and row under each point."""
    rows = np.array([] if points is None else points, float).reshape(-1, 2)
    return np.minimum(rows.astype(int), np.array(video.full_size[::-1]) - 1)


def _piece(mask: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The connected part of `mask` that holds `point`."""
    pieces = cv2.connectedComponents(mask.view(np.uint8))[1]
    return pieces == pieces[point[1], point[0]]


def _far_inside(mask: np.ndarray, point: np.ndarray) -> np.ndarray:
    """[1, 2]: a pixel deep in `mask` and far from `point`, which stands for the part that stays."""
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    depth = distance_to(np.pad(~mask, 1, constant_values=True))[1:-1, 1:-1]
    row, column = np.unravel_index((depth * np.hypot(columns - point[0], rows - point[1])).argmax(), mask.shape)
    return np.array([[column, row]])
