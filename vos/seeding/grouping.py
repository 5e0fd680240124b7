"""Joining the parts that move as one thing: a rider and a mount, but no bystander, shadow or spray."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vos.pixels.geometry import grow
from vos.seeding.proposals import Part, Scene
from vos.seeding.scores import NOISE, Motion

TOUCH = 2  # cells of the grid
TOGETHER = 0.5  # how far two parts' flow may differ where they meet, as a share of their speed
STANDS_OUT = 0.4
ALIKE = 0.55  # SAM's features of one thing's parts; a shadow or a reflection scores lower
UNDETECTED = 0.6  # how far a solid mask alone shows that there is an object


@dataclass(frozen=True, eq=False)
class Group:
    parts: tuple[Part, ...]

    @cached_property
    def mask(self) -> np.ndarray:
        return np.logical_or.reduce([part.mask for part in self.parts])

    @property
    def objectness(self) -> float:
        """From 0 to 1: whether this is an object rather than a piece of the scenery."""
        return max(max(part.detected, UNDETECTED * part.solidity) for part in self.parts)


def moves_with(added: np.ndarray, group: np.ndarray, motion: Motion) -> bool:
    """Whether `added` touches `group`, moves like it where they meet, and unlike its own surroundings."""
    if not (grow(group, TOUCH) & added).any():
        return False
    near_group, near_added = grow(group, 4 * TOUCH), grow(added, 4 * TOUCH)
    ours, theirs = (np.median(motion.flow[seam], axis=0) for seam in (group & near_added, added & near_group))
    if np.hypot(*(ours - theirs)) >= TOGETHER * max(np.hypot(*ours), np.hypot(*theirs)) + NOISE:
        return False
    contrast, speed = motion.contrast(added, ignored=near_group)
    return contrast > STANDS_OUT and speed > TOGETHER * motion.contrast(group)[1]


def grown(anchor: Part, parts: list[Part], scene: Scene, motion: Motion) -> list[Group]:
    """The anchor, and each larger union that the parts moving with it make. Detected parts join first."""

    def joins(part: Part, group: Group) -> bool:
        added = part.mask & ~group.mask
        area = np.count_nonzero(added)
        if area <= 0.2 * np.count_nonzero(part.mask) or area <= 0.02 * np.count_nonzero(group.mask):
            return False
        alike = part.detected or scene.look(added) @ scene.look(group.mask) >= ALIKE
        return bool(alike and moves_with(added, group.mask, motion))

    groups, waiting = [Group((anchor,))], sorted(parts, key=lambda part: (not part.detected, -part.solidity))
    while joining := next((part for part in waiting if joins(part, groups[-1])), None):
        groups.append(Group((*groups[-1].parts, joining)))
    return groups
