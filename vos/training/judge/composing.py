"""From labelled photos and frames to clips."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from vos.datasets.examples import Example, FrameExample
from vos.objectness.dreaming import inpainted
from vos.pixels.cues import BACKGROUND_FRAMES, GAPS, neighbours
from vos.pixels.geometry import Size, box_of, grow, resize, resize_labels, scaled, size_of, spread
from vos.training.judge import layers
from vos.training.judge.layers import Layer, log_uniform
from vos.training.judge.scene import MOVING, Chances, Clip, Course, Scenery, Sensor, Weather
from vos.video.masks import VOID

SIDES, SMALL_SIDES = (420, 560), (200, 360)


class Frames(Sequence):
    """`length` frames of a clip, whose labelled one is at `labelled`. Each is drawn when first needed."""

    def __init__(self, clip: Clip, labelled: int, length: int) -> None:
        self.clip, self.labelled, self.length, self._frame = clip, labelled, length, cache(clip.frame)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> np.ndarray:  # type: ignore[override]
        return self._frame(index - self.labelled)


def objects_in(image: np.ndarray, labels: np.ndarray) -> list[Layer]:
    """A cut-out for each connected object. A rider and his mount are one."""
    count, pieces = cv2.connectedComponents(grow(labels == 1, 4).view(np.uint8))
    masks = ((pieces == piece) & (labels == 1) for piece in range(1, count))
    return [layers.cut_out(image, mask) for mask in masks if mask.any()]


def whole_objects(example: Example) -> list[Layer]:
    """Those that the picture's edge does not cut, to paste elsewhere."""
    image, labels = example.load()
    return [
        one
        for one in objects_in(image, labels)
        if min(*one.corner, *(np.subtract(labels.shape, size_of(one.pixels)) - one.corner[::-1])) > 3
        and min(size_of(one.pixels)) > 30
    ]


class Composer:
    def __init__(self, chances: Chances, cutouts: list[Layer], random: Generator) -> None:
        self.chances, self.cutouts, self.random = chances, cutouts, random

    def dreams(self, example: Example, count: int) -> list[Frames]:
        """Lucid dreams of one picture, with the same labelled frame and different motion."""
        random, chances = self.random, self.chances
        image, labels = example.load()
        view = self.view(labels)
        image, labels = view(image), view(labels)
        plain = random.random() < chances.backdrop
        if plain:
            image, labels = layers.backdrop(size_of(image), random), np.zeros_like(labels)
        cast = [self._dressed(one, 0.3) for one in objects_in(image, labels)]
        own = len(cast)
        empty = inpainted(image, labels == 1, 160) if cast else image
        if plain or random.random() < chances.pasted:
            cast += self._extras(size_of(image))
        if random.random() < chances.pole:
            cast.append(layers.pole(empty, random))
        if chances.boulder and random.random() < chances.boulder:
            cast.append(layers.boulder(empty, random))
        weather = Weather(size_of(image), random) if random.random() < chances.weather else None
        sensor, void = Sensor.draw(chances, random), np.where(labels == VOID, labels, 0)
        dreams = []
        for _ in range(count):
            scenery = Scenery(empty, chances, random)
            share = random.choice([0, 1, chances.moving], p=[0.2 * (1 - chances.moving), 0.2 * chances.moving, 0.8])
            shares = [share * chances.own] * own + [share] * (len(cast) - own)
            courses = [
                Course(one, scenery.drift_at(one), one.is_object and random.random() < moves, chances.gesture, random)
                for one, moves in zip(cast, shares, strict=True)
            ]
            length = round(log_uniform(random, 4, 100)) if random.random() < 0.97 else 1
            clip = Clip(scenery, void, courses, sensor, scenery.shake, weather)
            dreams.append(Frames(clip, int(random.integers(length)), length))
        return dreams

    def footage(self, example: FrameExample) -> Frames:
        """A real clip: cropped, shrunk, degraded and sped up at random, and sometimes with more objects."""
        random, video, labels = self.random, example.video, example.labels()
        view, step = self.view(labels), int(random.choice([1, 1, 1, 1, 2, 3, 6]))
        before, after = (int(log_uniform(random, 1, 60)) * (random.random() < 0.9) for _ in range(2))
        span = range(example.index - step * before, example.index + step * after + 1, step)
        chosen = [at for at in span if 0 <= at < len(video)]
        labelled = chosen.index(example.index)
        near = (other for gap in GAPS for other in neighbours(labelled, len(chosen), gap))
        needed = sorted({labelled, *near, *spread(len(chosen), BACKGROUND_FRAMES)})
        pictures = dict(zip(needed, map(view, video.read([chosen[at] for at in needed])), strict=True))
        labels = view(np.where(labels == 1, np.uint8(MOVING), labels))
        extras = self._extras(size_of(labels)) if random.random() < self.chances.pasted / 3 else []
        clip = Clip(
            lambda time: pictures[labelled + time].copy(),
            labels,
            [Course(one, np.zeros(2), True, self.chances.gesture, random) for one in extras],
            Sensor.draw(self.chances, random),
            np.zeros(2),
        )
        return Frames(clip, labelled, len(chosen))

    def view(self, labels: np.ndarray) -> "View":
        """Often all of the picture, or else a part that may or may not show the object."""
        random, size = self.random, np.array(labels.shape)
        share = np.minimum(random.choice([1, random.uniform(0.4, 1)]) * random.uniform(0.85, 1.15, 2), 1)
        start = random.uniform(0, 1 - share)
        if (box := box_of(labels == 1)) and random.random() < 0.5:
            start = np.clip(
                np.reshape(box, (2, 2)).mean(axis=0)[::-1] / size - share * random.uniform(0.2, 0.8, 2), 0, 1 - share
            )
        side = random.uniform(*(SMALL_SIDES if random.random() < self.chances.small else SIDES))
        height, width = (share * size).tolist()
        return View(start, start + share, scaled((height, width), side / max(height, width)), random.choice([-1, 1]))

    def _extras(self, size: Size) -> list[Layer]:
        """One or a few objects of any size, or a crowd of small ones."""
        random = self.random
        crowd = random.random() < 0.25
        side = max(size) * (
            log_uniform(random, 0.02, 0.13)
            if crowd
            else log_uniform(random, self.chances.smallest, self.chances.largest)
        )
        extras = []
        for _ in range(random.integers(4, 14) if crowd else random.choice([1, 1, 2, 3])):
            real = self.cutouts and (side > 0.2 * max(size) or random.random() < 0.85)
            one = self.cutouts[random.integers(len(self.cutouts))] if real else layers.ball(random)
            extras.append(self._dressed(layers.placed(one, max(3, side * random.uniform(0.6, 1.4)), size, random), 1))
        return extras

    def _dressed(self, layer: Layer, often: float) -> Layer:
        chance = often * self.chances.companion
        return layers.accompanied(layer, self.random) if self.random.random() < chance else layer


class View:
    """A crop between two (y, x) fractions of a picture, resized, and mirrored if `direction` is -1."""

    def __init__(self, start: np.ndarray, end: np.ndarray, size: Size, direction: int) -> None:
        self.start, self.end, self.size, self.direction = start, end, size, direction

    def __call__(self, image: np.ndarray) -> np.ndarray:
        (top, left), (bottom, right) = (np.round(at * size_of(image)).astype(int) for at in (self.start, self.end))
        part = np.ascontiguousarray(image[top:bottom, left:right][:, :: self.direction])
        return (resize if image.ndim == 3 else resize_labels)(part, self.size)
