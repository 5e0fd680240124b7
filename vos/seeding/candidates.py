"""A keyframe's candidates for the main object, and their scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vos.pixels.geometry import middles, resize
from vos.sam.model import Sam
from vos.seeding.grouping import Group, grown
from vos.seeding.instances import Detector
from vos.seeding.proposals import CENTRAL_POINTS, Part, Scene, distinct
from vos.seeding.scores import Motion

AT_REST = 0.05  # what standing still is worth, against 1 for moving clearly
MOVES = 0.15
MOST_ADDED = 2.5  # times the part that the exemplars name: a horse brings its rider, but not a rider his horse
Match = Callable[[list[np.ndarray]], np.ndarray]
"""Boolean masks to how well each matches the exemplars, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Candidate:
    group: Group
    look: np.ndarray
    movement: float
    """From 0 to 1."""
    prominence: float
    match: float = 1.0

    @property
    def mask(self) -> np.ndarray:
        return self.group.mask

    @property
    def score(self) -> float:
        return (AT_REST + self.movement) * self.prominence * self.group.objectness * self.match**2

    def meets(self, other: "Candidate") -> bool:
        """Whether they share too much to be two objects."""
        return bool((self.mask & other.mask).sum() > 0.2 * min(self.mask.sum(), other.mask.sum()))


@dataclass(frozen=True, eq=False)
class Keyframe:
    index: int
    frame: np.ndarray
    scene: Scene
    motion: Motion
    candidates: list[Candidate]


Picks = dict[Keyframe, Candidate]
"""One object, on the keyframes that show it."""


def analyse(
    index: int,
    frame: np.ndarray,
    motion: Motion,
    sam: Sam,
    size: int,
    detector: Detector | None,
    match: Match | None,
    anchors: int,
) -> Keyframe:
    """Proposes parts, and grows unions from the best `anchors` of them that do not overlap."""
    scene = Scene(sam, sam.encode(resize(frame, (size, size))), motion.size)
    parts = _parts(frame, scene, motion, detector, match)
    if not parts:
        return Keyframe(index, frame, scene, motion, [])
    matches = dict(
        zip(parts, match([part.mask for part in parts]).tolist() if match else [1.0] * len(parts), strict=True)
    )

    def candidate(group: Group) -> Candidate:
        mask = group.mask
        return Candidate(
            group, scene.look(mask), motion.movement(mask), motion.prominence(mask), matches[group.parts[0]]
        )

    singles = sorted((candidate(Group((part,))) for part in parts), key=lambda single: -single.score)
    candidates, grown_from = list(singles), list[np.ndarray]()
    for single in singles:
        fresh = all((single.mask & mask).sum() < 0.5 * single.mask.sum() for mask in grown_from)
        if len(grown_from) < anchors and single.movement > MOVES / 2 and fresh:
            groups = grown(single.group.parts[0], parts, scene, motion)
            if match:
                groups = [group for group in groups if group.mask.sum() <= (1 + MOST_ADDED) * single.mask.sum()]
            grown_from.append(groups[-1].mask)
            candidates += map(candidate, groups[1:])
    return Keyframe(index, frame, scene, motion, candidates)


def _parts(
    frame: np.ndarray, scene: Scene, motion: Motion, detector: Detector | None, match: Match | None
) -> list[Part]:
    parts = []
    if detector:
        boxes, scores = detector(frame)
        if len(boxes):
            interest = motion.in_boxes(boxes, AT_REST) * scores
            if match:
                interest *= match(middles(boxes * np.tile(motion.size[::-1], 2), motion.size)) ** 4
            parts = scene.detected(boxes, scores, interest)
    if not parts:
        # Sky, a wall or a blank frame is a solid mask too, but runs along the frame's edge.
        parts = [part for part in scene.at(CENTRAL_POINTS) if part.mask.any() and motion.enclosed(part.mask) > 0.9]
    return distinct(parts + scene.moving(motion, [part for part in parts if part.detected]))
