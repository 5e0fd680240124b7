"""The order of frames, corrections, and cuts, with stand-ins for the networks."""

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import RedTracker, red_square, texture
from vos.api import Frame, _in_order
from vos.config import build, compose
from vos.pixels.cuts import with_cuts
from vos.pixels.geometry import box_of, iou
from vos.pixels.window import Window
from vos.seeding.base import Seed
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.edges import snapped
from vos.tracking.follow import follow
from vos.tracking.memory.course import Course, State
from vos.tracking.refinement import refined
from vos.video.arrays import ArrayVideo

FRAMES, MASKS = red_square(20)
SIZE = 48, 64


class Holding(Tracker):
    """Keeps each seed's mask where it is, until it is told that the object is lost."""

    def __init__(self, look_ahead=1):
        self.look_ahead = look_ahead

    def start(self, frame, mask, random):
        return Held(mask)


class Held(Track):
    def __init__(self, mask):
        self.mask = mask

    def step(self, frame):
        return Estimate(self.mask.astype(np.float32), 1.0)

    def lose(self):
        self.mask = np.zeros_like(self.mask)


def band(row, object_id=1):
    labels = np.zeros(SIZE, np.uint8)
    labels[8 * row : 8 * row + 8] = object_id
    return labels


def run(seeds, tracker, frames=FRAMES):
    predictions = follow(ArrayVideo(frames), iter(seeds), tracker, 0, lambda seed: None)
    ordered = list(_in_order((one.index, Frame(one.index, one.labels(SIZE), one.confidence)) for one in predictions))
    assert [frame.index for frame in ordered] == list(range(len(frames)))
    return np.array([frame.mask for frame in ordered])


@given(st.integers(0, 19), st.integers(1, 5))
def test_a_seed_on_any_frame_reaches_all(index, look_ahead):
    assert (run([Seed(index, band(0))], Holding(look_ahead)) == band(0)).all()


def test_a_later_mask_corrects_its_object_and_leaves_the_others():
    masks = run([Seed(2, band(0) + band(2, 2)), Seed(10, band(4, 2), complete=False)], Holding(3))
    assert (masks[:10] == band(0) + band(2, 2)).all()
    assert (masks[10:] == band(0) + band(4, 2)).all()


def test_nothing_is_carried_across_a_cut_by_position():
    frames = [texture(SIZE, 1, 12)] * 5 + [texture(SIZE, 2, 12)] * 6 + [texture(SIZE, 3, 12)] * 5
    assert (
        run([Seed(7, band(0))], Holding(4), frames).any(axis=(1, 2)).tolist() == [False] * 5 + [True] * 6 + [False] * 5
    )
    predictions = follow(ArrayVideo(frames), iter([Seed(7, band(0))]), Holding(), 0, lambda seed: None)
    assert [one.shot_start for one in predictions if one.shot_start] == [5, 11]


def cuts_in(frames):
    return [index for index, (_, cut) in enumerate(with_cuts(frames)) if cut]


def test_a_flash_a_fade_and_a_fast_pan_are_no_cuts(bunny):
    flash = [*bunny[:3], np.full_like(bunny[0], 255), cv2.add(bunny[4], (150,) * 3), *bunny[5:]]
    fade = [(frame * (step / 7)).astype(np.uint8) for step, frame in enumerate(bunny)]
    scenery = np.hstack([bunny[0], bunny[0][::-1], bunny[0][:, ::-1]])
    pan = [
        scenery[:, left : left + 854] for left in np.cumsum([0, 0, 0, 10, 60, 200, 300, 300, 300, 200, 60, 10, 0, 0])
    ]
    assert cuts_in(flash) == cuts_in(fade) == cuts_in(pan) == []
    other = [frame[::-1, ::-1] for frame in bunny]
    assert cuts_in(bunny + other) == [8]
    assert cuts_in(bunny + [0 * bunny[0]] * 5 + other) == [13]


def test_real_videos_have_cuts_only_where_they_are_joined(data):
    from vos.datasets.davis import Davis2016

    videos = Davis2016(data / "DAVIS").videos()
    joins = np.cumsum([len(video) for video in videos])[:-1].tolist()
    assert cuts_in(frame for video in videos for frame in video.forwards()) == joins


def course_from(box):
    return Course((120, 200), box, area_of(box), 8, build(compose("infer", {}).tracker.steering))


def area_of(box):
    return (box[2] - box[0]) * (box[3] - box[1])


def test_a_track_keeps_its_course_while_a_look_alike_hides_and_joins_it():
    course = course_from((10, 40, 50, 80))
    seen_and_believed = [
        ((20, 50, 60, 80), (20, 50, 60, 80)),  # its top is hidden, which is no move downwards
        ((30, 20, 70, 80), (30, 50, 70, 80)),  # one mask covers both
        ((20, 20, 40, 40), (40, 50, 80, 80)),  # a scrap of the other
        ((50, 40, 90, 80), (50, 40, 90, 80)),  # they have parted
    ]
    for seen, believed in seen_and_believed:
        course.update(seen, area_of(seen), 1)
        assert course.box == believed
    assert course.moves[:, 0].tolist() == [10, 10] and course.moves[1, 1] == 0 and course.state is State.FOLLOWED


@pytest.mark.parametrize(("last", "state"), [((0, 40, 12, 80), State.GONE), ((20, 40, 32, 80), State.OCCLUDED)])
def test_only_an_object_that_slips_out_of_the_picture_has_gone(last, state):
    course = course_from((10, 40, 50, 80))
    course.update(last, area_of(last), 1)
    course.update(None, 0, 1)
    assert course.state is state and (course.window(1, 0.1) is None) == (state is State.GONE)
    course.update(None, 0, 1)
    assert course.window(1, 0.1) is None


def test_a_blurred_outline_moves_onto_the_pictures_edge():
    frame, coarse = (
        np.zeros((40, 60, 3), np.uint8),
        torch.tensor([-3.0, -3, -3, -3, -1.4, 0.6, 3, 3, 3, 3]).expand(7, -1),
    )
    frame[:, 30:] = 200
    assert np.array_equal(snapped(coarse, frame) > 0.5, frame[..., 0] > 0)
    assert (snapped(coarse, 0 * frame) > 0.5).argmax(axis=1).tolist() == [31] * 40


@given(st.integers(0, 63), st.integers(0, 47), st.integers(1, 64), st.integers(1, 48), st.floats(0, 2))
def test_a_window_holds_its_box_and_stays_in_the_frame(left, top, width, height, margin):
    mask = np.zeros(SIZE, bool)
    mask[top : top + height, left : left + width] = True
    window = Window.around(SIZE, box_of(mask), margin)
    assert mask[window.area].sum() == mask.sum()
    assert mask[window.area].shape == window.size
    assert iou(window.paste(10 * window.crop(mask, 256) - 5) > 0.5, mask) == 1


@pytest.mark.parametrize(("views", "crf"), [(4, False), (1, True), (3, True)])
def test_refinements_serve_any_tracker(views, crf, hardware):
    tracker = refined(RedTracker(), views, crf)
    tracker.load(hardware)
    assert iou(run([Seed(0, MASKS[0].astype(np.uint8))], tracker) > 0, MASKS) > 0.95
