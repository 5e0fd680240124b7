"""A seed from a user's box or points."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vos.errors import VosError, require
from vos.hardware import Hardware
from vos.pixels.geometry import box_iou, box_of, size_of
from vos.pixels.prediction import Prediction
from vos.pixels.window import Window
from vos.sam.model import INSIDE, OUTSIDE, Sam, box_prompts, load_sam, require_side
from vos.seeding.base import Seed, Seeder
from vos.seeding.scores import solidity
from vos.video.base import Video
from vos.video.masks import MAX_OBJECTS

MARGIN = 0.3
BOX_SLACK = 0.05  # of the frame: boxes drawn by hand often spill over its edge


def _numbers(key: str, value: Any, width: int, example: str) -> np.ndarray:
    """[N, width], from one row or a list of rows."""
    try:
        rows = np.atleast_2d(np.array([] if value is None else value, dtype=float))
        if not rows.size or (rows.ndim == 2 and rows.shape[1] == width and np.isfinite(rows).all()):
            return rows.reshape(-1, width)
    except (ValueError, TypeError):
        pass
    raise VosError(f"seeder.{key}={value} cannot be read: write it as 'seeder.{key}={example}', in pixels.")


def _filling(masks: np.ndarray, qualities: np.ndarray, box: np.ndarray) -> int:
    """The solid reading that fills the box. SAM's first one can be a few specks."""
    fits = np.array([box_iou(box_of(logits > 0), box) for logits in masks])
    return int((fits * list(map(solidity, masks, qualities))).argmax())


def _largest_trusted(masks: np.ndarray, qualities: np.ndarray) -> int:
    """One point could mean a part or the whole, and users mean the whole."""
    trusted = qualities[1:] >= qualities[1:].max() - 0.1
    return 1 + int(((masks[1:] > 0).sum(axis=(1, 2)) * trusted).argmax())


class Prompt:
    """What is given on one frame. Each `box` is one object. `points` lie on the object and `background` off it. All
    are in full-size pixels."""

    def __init__(self, frame: int | None, box: Any, points: Any, background: Any) -> None:
        self.frame = frame
        self.boxes = _numbers("box", box, 4, "[left,top,right,bottom]")
        inside, outside = (
            _numbers("points", points, 2, "[[x,y],[x,y]]"),
            _numbers("background", background, 2, "[[x,y]]"),
        )
        self.points, self.kinds = (
            np.vstack([inside, outside]),
            np.array([INSIDE] * len(inside) + [OUTSIDE] * len(outside), int),
        )
        require(
            len(self.boxes) or len(inside),
            "seeder=prompt needs 'seeder.box=[120,80,400,360]' or 'seeder.points=[[260,220]]'.",
        )
        require(
            len(self.boxes) <= 1 or not len(self.points), "Points are for one object: give one box with them, or none."
        )
        require(len(self.boxes) <= MAX_OBJECTS, f"There are over {MAX_OBJECTS} boxes: split the job.")
        require(
            (self.boxes[:, 2:] > self.boxes[:, :2]).all(),
            "seeder.box is empty: give [left,top,right,bottom], not a size.",
        )

    def check(self, video: Video) -> None:
        video.index_of(self.frame)
        height, width = video.full_size
        points, corners = self.points / (width, height), self.boxes.reshape(-1, 2) / (width, height)
        inside = (abs(points - 0.5) <= 0.5).all() and (abs(corners - 0.5) <= 0.5 + BOX_SLACK).all()
        require(inside, f"The prompt lies outside {video.name}, which is {width}x{height}: give pixels as x, then y.")
        tiny = (self.boxes[:, 2:] <= 1).all(axis=1).any()
        require(not tiny, "seeder.box looks like fractions of the frame: give pixels.")


class PromptSeeder(Seeder):
    """With a list of frames, `box`, `points` and `background` have an entry for each, which may be None."""

    def __init__(
        self,
        sam: str,
        box: Any = None,
        points: Any = None,
        background: Any = None,
        frame: int | list[int] | None = None,
        size: int = 768,
    ) -> None:
        require_side("seeder.size", size)
        self.sam_name, self.size = sam, size
        if not isinstance(frame, list):
            self.prompts = [Prompt(frame, box, points, background)]
            return
        columns = [[None] * len(frame) if given is None else given for given in (box, points, background)]
        require(
            frame and all(isinstance(column, list) and len(column) == len(frame) for column in columns),
            "seeder.frame is a list, so seeder.box, points and background need an entry for each frame, or null.",
        )
        require(
            len(set(map(str, frame))) == len(frame), "seeder.frame names a frame twice: give its boxes as one list."
        )
        self.prompts = [Prompt(*row) for row in zip(frame, *columns, strict=True)]

    def check(self, video: Video) -> None:
        for prompt in self.prompts:
            prompt.check(video)

    def load(self, hardware: Hardware) -> None:
        self.sam: Sam = load_sam(self.sam_name, hardware)

    def seeds(self, video: Video) -> Iterator[Seed]:
        scale = np.divide(video.size, video.full_size)[::-1]
        for prompt in sorted(self.prompts, key=lambda prompt: video.index_of(prompt.frame)):
            index = video.index_of(prompt.frame)
            frame, boxes = video.frame(index), list(prompt.boxes * np.tile(scale, 2)) or [None]
            found = [self._segment(frame, box, prompt.points * scale, prompt.kinds) for box in boxes]
            labels = Prediction(index, 1, {number: one[0] for number, one in enumerate(found, 1)}).labels(
                video.full_size
            )
            quality = min(quality for _, quality in found)
            yield Seed(index, labels, quality, "SAM's reading of the prompt", complete=False)

    def _segment(
        self, frame: np.ndarray, box: np.ndarray | None, points: np.ndarray, kinds: np.ndarray
    ) -> tuple[np.ndarray, float]:
        prompt = points
        if box is not None:
            prompt, kinds = (
                np.vstack([box.reshape(2, 2), points]),
                np.concatenate([box_prompts(box[None])[1][0], kinds]),
            )
        extent = None if box is None else np.concatenate([prompt.min(axis=0), prompt.max(axis=0)])
        window = Window.around(size_of(frame), extent, MARGIN)
        decoding = self.sam.decode(
            self.sam.encode(window.crop(frame, self.size)), window.locate(prompt)[None], kinds[None]
        )
        masks, qualities = decoding.logits[0].cpu().numpy(), decoding.quality[0].cpu().numpy()
        best = 0
        if box is not None:
            best = _filling(masks, qualities, window.locate(box.reshape(2, 2)).ravel() * masks.shape[1])
        elif len(prompt) == 1:
            best = _largest_trusted(masks, qualities)
        return window.paste(masks[best]), float(qualities[best])
