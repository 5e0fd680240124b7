"""Thin things drawn into two frames in a row: ropes that the object holds, wires behind it and twigs in front."""

from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from vos.pixels.flow import InverseSearchFlow, camera_motion
from vos.pixels.geometry import grow, resize, scaled, size_of

ALONG = np.linspace(0, 1, 12)[:, None]
VISIBLE = 12  # grey levels; a fainter line is left out
SHRINK = 4


class Place(Enum):
    HELD = auto()
    BEHIND = auto()
    IN_FRONT = auto()


@dataclass
class Scene:
    picture: np.ndarray
    neighbour: np.ndarray
    truth: np.ndarray
    """Boolean, as is `moved`: the object on the neighbour."""
    moved: np.ndarray


class Ropes:
    def __init__(self, scene: Scene, random: np.random.Generator) -> None:
        self.scene, self.random, self.body = scene, random, scene.truth.copy()
        self.rim = np.argwhere(grow(self.body, -1) & ~grow(self.body, -3))[:, ::-1].astype(float)
        small = scaled(size_of(self.body), 1 / SHRINK)
        self.flow = InverseSearchFlow(quick=True)(resize(scene.picture, small), resize(scene.neighbour, small))
        self.camera = camera_motion(self.flow)

    def draw(self, place: Place) -> None:
        """A bundle of lines that point at the object, so that only their motion tells a held one from a wire."""
        if not (len(self.rim) and self.scene.moved.any()):
            return
        random, anchor = self.random, self.random.choice(self.rim)
        heading = np.arctan2(*(anchor - self.rim.mean(axis=0))[::-1]) + random.normal(0, 0.6)
        width = int(random.choice([1, 1, 1, 2, 2, 3, 4]) + random.integers(4) * (place is Place.IN_FRONT))
        opacity = random.uniform(0.8 if place is Place.IN_FRONT else 0.25 if width == 1 else 0.6, 1)
        colour = np.clip(random.uniform(0, 255) + random.normal(0, random.uniform(0, 50), 3), 0, 255)
        length, bend = np.exp(random.uniform(*np.log([40, 700]))), random.normal(0, 0.08) * (random.random() < 0.4)
        sway = random.normal(0, 0.012 * length, 2)
        for strand in range(random.integers(1, 5)):
            angle = heading + random.normal(0, 0.12)
            span, start = length * np.array([np.cos(angle), np.sin(angle)]), anchor + random.normal(0, 2, 2)
            if place is not Place.HELD:
                start += random.normal(0, 25 if place is Place.IN_FRONT else 8 * strand, 2)
                start -= span * random.random() * (random.random() < 0.6)
            points = start + ALONG * span + 4 * ALONG * (1 - ALONG) * bend * span[::-1] * [-1, 1]
            self._paint(place, points, self._moved(place, points, sway), width, colour, opacity)

    def _moved(self, place: Place, points: np.ndarray, sway: np.ndarray) -> np.ndarray:
        if place is Place.HELD:
            before, after = (cv2.moments(mask.view(np.uint8)) for mask in (self.body, self.scene.moved))
            shift = [after[key] / after["m00"] - before[key] / before["m00"] for key in ("m10", "m01")]
            return points + shift + ALONG * sway
        if place is Place.BEHIND and self.random.random() < 0.3:  # at the depth of what lies round it
            columns, rows = np.clip(points // SHRINK, 0, np.subtract(self.flow.shape[1::-1], 1)).astype(int).T
            return points + SHRINK * np.median(self.flow[rows, columns], axis=0)
        still = cv2.perspectiveTransform(points[None] / SHRINK, self.camera)[0] * SHRINK
        return still + self.random.normal(0, 4, 2) * (place is Place.IN_FRONT)

    def _paint(
        self, place: Place, points: np.ndarray, later: np.ndarray, width: int, colour: np.ndarray, opacity: float
    ) -> None:
        scene, strokes = self.scene, np.zeros((2, *self.body.shape), np.uint8)
        for stroke, line, body in zip(strokes, (points, later), (self.body, scene.moved), strict=True):
            cv2.polylines(stroke, [np.round(16 * line).astype(np.int32)], False, 255, width, cv2.LINE_AA, 4)
            if place is not Place.IN_FRONT:
                stroke[body] = 0
        under = scene.picture[strokes[0] > 100]
        if not len(under) or opacity * np.abs(under - colour).max(axis=1).mean() < VISIBLE:
            return
        for stroke, picture in zip(strokes, (scene.picture, scene.neighbour), strict=True):
            where = np.nonzero(stroke)
            weight = stroke[where][:, None] * (opacity / 255)
            picture[where] = picture[where] * (1 - weight) + colour * weight
        if place is Place.HELD:
            scene.truth |= strokes[0] > 70
        elif place is Place.IN_FRONT:
            scene.truth &= strokes[0] < 128
