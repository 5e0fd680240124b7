"""Masks on the frames that SAM skips."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import texture
from vos.config import build, compose
from vos.datasets.davis import Davis2016
from vos.pixels.geometry import box_of, grow, iou
from vos.pixels.pyramid import Pyramid, placement
from vos.tracking.base import Estimate
from vos.tracking.carry.evidence import BLEND, CHANNELS, Evidence, Still
from vos.training.carry.patches import shot_of


@pytest.fixture(scope="module")
def fill(hardware):
    carrier = build(compose("infer", {}).tracker.carrier)
    carrier.load(hardware)
    return carrier.fill


def moving_patch(step):
    frame, mask = texture((120, 240), 0) // 2, np.zeros((120, 240), bool)
    area = np.s_[40:90, 20 + step : 70 + step]
    frame[area], mask[area] = 128 + texture((50, 50), 1) // 2, True
    return frame, mask


def still(frame, mask):
    return Still(Pyramid(frame), Estimate(mask.astype(np.float32), 1.0), box_of(mask))


def never(at, box):
    raise AssertionError("SAM was asked.")


@given(st.integers(0, 60), st.integers(0, 60), st.integers(16, 190), st.integers(8, 64))
def test_a_view_of_a_pyramid_shows_the_places_that_its_matrix_names(left, top, side, shown):
    ramp = np.dstack(np.meshgrid(*[np.arange(256, dtype=np.float32)] * 2))
    matrix = placement((left, top, left + side, top + side), (shown, shown))
    centres = (np.arange(shown) + 0.5) * side / shown - 0.5
    expected = np.dstack(np.meshgrid(left + centres, top + centres))
    inner, rounding = np.s_[4:-4, 4:-4], max(1, side / shown) / 32  # OpenCV places samples to a 32nd of a pixel
    assert np.allclose(Pyramid(ramp).view(matrix, (shown, shown))[inner], expected[inner], atol=rounding)


def test_easy_frames_need_no_look_unless_the_object_goes(fill):
    first, *between, last = map(moving_patch, (0, 10, 25, 35, 48))
    frames, masks = zip(*between, strict=True)
    carried = fill(still(*first), frames, still(*last), 0.8, never)
    assert all(iou(one.probability > 0.5, mask) > 0.9 for one, mask in zip(carried, masks, strict=True))
    seen = still(*between[1])
    assert fill(still(*first), frames[1:2], still(last[0], last[1] & False), 0.8, lambda *_: seen)[0] is seen.estimate


@pytest.mark.parametrize("cover", [0, 140])
def test_a_frame_that_hides_the_object_between_two_passes_is_observed(fill, cover):
    frame, mask = moving_patch(2)
    frame[30:100, 10:90] = cover
    hidden = still(frame, mask & False)
    assert fill(still(*moving_patch(0)), [frame], still(*moving_patch(4)), 0.1, lambda *_: hidden)[0] is hidden.estimate


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 39), st.integers(0, 6))
def test_frames_of_any_size_and_number_are_filled(fill, height, width, corner, count):
    frame, mask = texture((40, 40))[:height, :width], np.zeros((height, width), bool)
    mask[corner:, corner:] = True
    known = still(frame, mask)
    estimates = fill(known, [frame] * count, known, 0.8, lambda *_: known)
    assert [one.probability.shape for one in estimates] == [mask.shape] * count
    assert all((one.probability > 0.5).any() == mask.any() for one in estimates)


def test_the_evidence_cancels_a_pan_of_the_camera():
    scenery, (_, mask) = texture((120, 300), 2), moving_patch(60)
    before, frame, after = (scenery[:, left : left + 240] * ~mask[..., None] for left in (0, 9, 18))
    source = Evidence(still(before, mask), Pyramid(frame), still(after, mask), 0.5).near
    shown = (source.levels == 0) & (source.was_there == 0)
    aligned, unaligned = (cv2.absdiff(one, source.own_view)[shown].mean() for one in (source.scene, source.view))
    assert aligned < unaligned / 10


@pytest.mark.parametrize("name", ["breakdance", "horsejump-high"])
def test_the_shipped_weights_follow_limbs_better_than_flow_on_an_unseen_video(fill, data, name):
    davis = Davis2016(data / "DAVIS", videos=[name])
    (video,), ours, flows = davis.videos(), [], []
    for middle in range(4, 44, 8):
        indices = [middle - 2, middle, middle + 2]
        before, (frame, truth), after = zip(
            video.read(indices), (davis.truth(video, at) > 0 for at in indices), strict=True
        )
        evidence = Evidence(still(*before), Pyramid(frame), still(*after), 0.5)
        flows.append(iou(evidence.window.paste(evidence.blend - np.float32(127.5)) > 0.5, truth))
        ours.append(iou(fill(still(*before), [frame], still(*after), 0, never)[0].probability > 0.5, truth))
    assert np.mean(ours) > np.mean(flows) + 0.02


def test_a_training_patch_has_its_truth_where_flow_carries_the_mask():
    staging = build(compose("train", {"experiment": "carry", "data.root": "."}).loader.staging)
    shot, random = shot_of(*zip(*map(moving_patch, range(0, 60, 2)), strict=True)), np.random.default_rng(0)
    patches = np.array([patch for _ in range(12) for patch in staging.of(shot, shot, random)])
    assert patches.shape[1:] == (staging.side, staging.side, CHANNELS + 1)
    assert iou(patches[..., BLEND] > 127, patches[..., -1] > 127) > 0.8


def test_a_large_body_at_rest_stays_solid(fill, bunny):
    mask = np.hypot(*(np.mgrid[:480, :854] - [[[240]], [[420]]])) < 230
    for frame in (bunny[0], texture((480, 854), 3), np.full_like(bunny[0], 90)):
        known = still(frame, mask)
        for estimate in fill(known, [frame] * 3, known, 0.5, never):
            assert estimate.probability[grow(mask, -30)].min() > 0.99
