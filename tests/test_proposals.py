"""What becomes of SAM's masks on a keyframe, with shapes in place of the networks."""

import numpy as np
import pytest

from tests.clips import texture
from vos.config import build, compose
from vos.seeding.keyframes.keyframe import Keyframe, Proposal

GRID = 64, 64
ROWS, COLUMNS = np.indices(GRID)


@pytest.fixture(scope="module")
def seeder():
    return build(compose("infer", {}).seeder)


def box(top, left, height, width):
    return (top <= ROWS) & (top + height > ROWS) & (left <= COLUMNS) & (left + width > COLUMNS)


def part(mask, category=None):
    return Proposal(mask - 0.5, 0.9, category, 0.9 * bool(category))


class Plain(Keyframe):
    def embedding(self, mask):
        return np.ones(1)


def keyframe(moving, things=None, frame=None, index=0):
    moving, things = (0.9 * mask.astype(np.float32) for mask in (moving, moving if things is None else things))
    frame = texture(GRID, index) if frame is None else frame
    return Plain(index, frame, None, np.zeros((*GRID, 2)), things, moving, moving, np.ones(GRID))


def test_a_reflection_is_dropped_but_a_like_object_below_is_not(seeder):
    animal = box(10, 10, 8, 30) | box(18, 10, 12, 5) | box(18, 35, 12, 5)
    reflection, twin = np.roll(animal[::-1], -4, axis=0), np.roll(animal, 20, axis=0)
    for upper, lower, count in ((animal, reflection, 1), (animal, twin, 2), (box(10, 9, 9, 9), box(19, 9, 9, 9), 2)):
        key = keyframe(upper | lower)
        kept = seeder.proposer.without_reflections(key, [part(upper), part(lower)])
        assert len(kept) == count and np.array_equal(kept[0].mask, upper)
        assert key.wanted[upper].all() and key.wanted[lower].any() == (count == 2)


def test_an_object_of_which_a_part_moves_is_wanted_whole_but_not_one_that_a_mover_passes(seeder):
    speaker, hand, parked, passer = box(5, 5, 40, 20), box(5, 5, 12, 10), box(30, 40, 14, 14), box(30, 54, 14, 8)
    key = keyframe(hand | passer | box(30, 51, 14, 3), speaker | parked | passer)
    kept = seeder.proposer.supported(key, [part(speaker, "person"), part(parked, "car"), part(passer, "dog")])
    assert {one.category for one in kept} == {"person", "dog"} and (key.wanted[speaker] > 0.5).all()


def first_seed(seeder, views):
    """The index of the keyframe that is chosen, of those with these (frame, parts)."""
    keys = []
    for index, (frame, parts) in enumerate(views):
        keys.append(key := keyframe(np.any([one.mask for one in parts], axis=0), frame=frame, index=index))
        key.candidates = [seeder.candidate(key, tuple(parts))]
    return next(iter(seeder.choose(keys)[0])).index


def test_the_seed_has_the_parts_that_the_object_usually_has(seeder):
    rider, mount, car = part(box(9, 20, 14, 8), "person"), part(box(23, 14, 14, 20), "horse"), box(23, 34, 14, 12)
    views = [[rider, mount, part(car, "car")], [part(box(20, 12, 22, 22), "horse")], [rider, mount], [rider, mount]]
    assert first_seed(seeder, [(None, parts) for parts in views]) >= 2


def test_the_seed_holds_no_scenery_that_another_keyframe_leaves_out(seeder):
    body, rock, frames = box(10, 20, 36, 20), box(30, 8, 16, 12), [texture(GRID, 0) for _ in range(2)]
    frames[0][body], frames[1][body] = 0, 255
    assert first_seed(seeder, zip(frames, ([part(body | rock)], [part(body)]), strict=True)) == 1
