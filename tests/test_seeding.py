"""The default seeder's rules for telling an object from the scenery that it touches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays

from vos.pixels.geometry import iou
from vos.seeding.outline import Outline, _holds
from vos.seeding.scores import Motion
from vos.seeding.trial import overlap

MASKS = arrays(bool, (4, 5))
BODY, BESIDE = np.zeros((2, 60, 80), bool)
BODY[10:50, 20:50] = BESIDE[30:50, 50:60] = True


def moving(mask, speed):
    return Motion(np.dstack([mask * np.float32(speed), np.zeros(mask.shape, np.float32)]))


@given(MASKS, MASKS.filter(np.any))
def test_where_everything_moves_the_overlap_is_plain_iou(found, pick):
    assert overlap(found, pick, np.zeros_like(pick)) == iou(found, pick)


def test_the_keyframe_that_holds_scenery_takes_the_blame():
    still = moving(BODY, 5).left_behind(BODY | BESIDE)
    assert np.array_equal(still, ~BODY)
    assert overlap(BODY, BODY | BESIDE, still) == 1
    assert overlap(BODY | BESIDE, BODY, still) == pytest.approx(1200 / (1200 + 2 * 200))


@pytest.mark.parametrize(("mover", "speed"), [(BODY, 0.4), (BESIDE, 5)])
def test_an_object_that_is_mostly_at_rest_leaves_nothing_behind(mover, speed):
    assert not moving(mover, speed).left_behind(BODY | BESIDE).any()


@pytest.mark.parametrize(("mover", "held"), [(BODY | BESIDE, True), (BODY, False)])
def test_what_an_object_holds_moves_with_it(mover, held):
    wider = Outline(BODY | BESIDE, solidity=0.9, faithful=True)
    assert _holds(BODY, 0.9, wider, moving(mover, 5).left_behind(BODY)) is held
