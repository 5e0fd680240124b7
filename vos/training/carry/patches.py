"""From labelled footage to patches on which the carry network learns."""

from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.flow import along
from vos.pixels.geometry import box_of, disk, grow, iou
from vos.pixels.pyramid import Pyramid
from vos.tracking.base import Estimate
from vos.tracking.carry.evidence import BLEND, Evidence, Still
from vos.training.patches import filmed, patch_round

CANVAS = 288, 288
Layer = tuple[np.ndarray, np.ndarray]
"""A picture, and its mask from 0 to 255."""
Shot = list[tuple[Pyramid, Pyramid, np.ndarray]]
"""Frames in a row on which the object shows: each one's picture, its mask from 0 to 255, and its box."""


@dataclass(frozen=True)
class Staging:
    """`conf/model/carry.yaml` explains the settings."""

    side: int
    views: int
    frames: int
    partners: int
    gaps: list[list[int]]
    speeds: list[int]
    sizes: list[float]
    bend: float
    easy: float
    hopeless: float
    chances: dict[str, float]

    def of(self, shot: Shot, other: Shot, random: np.random.Generator) -> list[np.ndarray]:
        """uint8 [side, side, CHANNELS + 1] each, with the truth last. The `other` shot lends scenery and a rival."""
        happens = {name: random.random() < chance for name, chance in self.chances.items()}
        early, late = random.choice(self.gaps)
        steps = np.array([-early, 0, late])
        colours, others_colours = self._colours(random), self._colours(random)
        layers = self._filmed(shot, steps * random.choice(self.speeds), 0, colours, random)
        if happens["twin"]:
            other, others_colours = shot, colours
        if happens["moved"]:
            layers = self._bent(layers, steps, random)
        if happens["moved"] or happens["hidden"]:
            others = self._filmed(other, steps * random.choice([0, 0, 1, 2]), 0.35, others_colours, random)
            layers = [self._joined(*pair, happens) for pair in zip(layers, others, strict=True)]
        noise, quality = happens["noisy"] * random.uniform(2, 8), int(random.integers(50, 95))
        pictures = [picture.take([1, 1, 1], axis=2) if happens["grey"] else picture for picture, _ in layers]
        before, picture, after = (Pyramid(filmed(picture, noise, quality, random)) for picture in pictures)
        stills = [self._as_tracked(before, layers[0][1], random), self._as_tracked(after, layers[2][1], random)]
        if not all(still.box for still in stills):
            return []
        evidence = Evidence(stills[0], picture, stills[1], early / (early + late))
        maps = evidence.maps()
        maps = np.dstack([maps, Pyramid(layers[1][1]).view(evidence.to_frame, maps.shape[:2])])
        mask, truth = maps[..., BLEND] > 127, maps[..., -1] > 127
        if (overlap := iou(mask, truth)) < self.hopeless or (overlap > self.easy and random.random() < 0.5):
            return []
        pools = map(np.flatnonzero, (grow(mask != truth, -1), truth & ~grow(truth, -1)))
        patches = [patch_round(maps, random.choice(pool), self.side, random) for pool in pools if len(pool)]
        return patches[: 1 + (len(maps) > 1.5 * self.side and overlap < self.easy)]

    def _colours(self, random: np.random.Generator) -> np.ndarray:
        order = random.permutation(3) if random.random() < self.chances["recoloured"] else [0, 1, 2]
        return np.eye(3)[order] * random.uniform(0.7, 1.2)

    def _bent(self, layers: list[Layer], steps: np.ndarray, random: np.random.Generator) -> list[Layer]:
        """Its parts swing apart, as fast limbs do. Few videos have those."""
        speed, bent = random.uniform(0, self.bend) * random.standard_normal((7, 7, 2)), []
        for layer, step in zip(layers, steps, strict=True):
            moves = step * speed * random.normal(1, 0.5, (7, 7, 1))
            flow = cv2.resize(moves.astype(np.float32), CANVAS, interpolation=cv2.INTER_CUBIC)
            bent.append((along(layer[0], flow), along(layer[1], flow)))
        return bent

    def _filmed(
        self, shot: Shot, steps: np.ndarray, stray: float, colours: np.ndarray, random: np.random.Generator
    ) -> list[Layer]:
        """Three pictures with their masks, by a shaky camera that aims within `stray` of the canvas from the object."""
        steps = steps * min(1, (len(shot) - 1) / max(np.ptp(steps), 1))
        first, middle, last = steps.astype(int) * random.choice([-1, 1])
        at = random.integers(-min(first, last), len(shot) - max(first, last))
        corners = shot[at][2].reshape(2, 2)
        step = max(np.prod(corners[1] - corners[0]) ** 0.5 / random.uniform(min(self.sizes), max(self.sizes)), 0.7)
        aim = corners.mean(axis=0) + step * CANVAS[0] * random.uniform(-stray, stray, 2)
        turn, shake = random.normal(0, 12), random.choice([0, 0, 2])
        views = []
        for picture, levels, _ in (shot[at + offset] for offset in (first, middle, last)):
            to_shot = np.vstack([cv2.getRotationMatrix2D((0, 0), turn + random.normal(0, shake / 4), step), [0, 0, 1]])
            to_shot[:2, 2] = aim - to_shot[:2, :2] @ (np.divide(CANVAS, 2) + random.normal(0, shake, 2))
            exposed = cv2.transform(picture.view(to_shot, CANVAS), colours * random.normal(1, 0.01))
            views.append((exposed, levels.view(to_shot, CANVAS)))
        return views

    @staticmethod
    def _joined(ours: Layer, theirs: Layer, happens: dict[str, bool]) -> Layer:
        picture, levels = ours
        if happens["moved"]:
            picture = _over(picture, levels, theirs[0])
        if happens["hidden"]:
            picture, levels = _over(*theirs, picture), cv2.multiply(levels, 255 - theirs[1], scale=1 / 255)
        return picture, levels

    def _as_tracked(self, picture: Pyramid, levels: np.ndarray, random: np.random.Generator) -> Still:
        """A true mask with a tracker's softness and, by chance, its flaws."""
        if random.random() < self.chances["flawed"]:
            operation = int(random.choice([cv2.MORPH_OPEN, cv2.MORPH_CLOSE]))
            levels = cv2.morphologyEx(levels, operation, disk(int(random.integers(1, 4))))
        probability = cv2.GaussianBlur(levels, (0, 0), random.uniform(0.3, 1)) / np.float32(255)
        return Still(picture, Estimate(probability, 1.0), box_of(probability > 0.5))


def _over(front: np.ndarray, levels: np.ndarray, back: np.ndarray) -> np.ndarray:
    alpha = levels / np.float32(255)
    return cv2.blendLinear(front, back, alpha, 1 - alpha)


def shot_of(frames: list[np.ndarray], masks: list[np.ndarray]) -> Shot:
    """Without the frames whose boolean masks are empty."""
    return [
        (Pyramid(frame), Pyramid(mask * np.uint8(255)), np.array(box))
        for frame, mask in zip(frames, masks, strict=True)
        if (box := box_of(mask))
    ]
