"""Finding objects along a video, with coloured squares and stand-ins for the networks."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import texture
from vos.config import build, compose
from vos.errors import VosError
from vos.pixels.stretches import stretches
from vos.seeding.base import Seed
from vos.seeding.keyframes import KeyframeSeeder
from vos.seeding.keyframes.categories import class_named
from vos.seeding.keyframes.keyframe import Keyframe, Proposal
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.discovery.discover import discover
from vos.tracking.discovery.identities import Gallery
from vos.tracking.discovery.reconcile import reconcile
from vos.tracking.discovery.trail import Patch, Trail
from vos.video.arrays import ArrayVideo, live_videos
from vos.video.base import Selection

SIZE = 96, 128
RULES = build(compose("infer", {}).seeder.rules)
RED, GREEN, BLUE = np.eye(3, dtype=np.uint8) * 255


def painted(frame):
    return np.ptp(frame, axis=2) == 255


class ColourKeyframe(Keyframe):
    def embedding(self, mask):
        colour = self.frame[mask].mean(axis=0)
        return colour / np.linalg.norm(colour)


class ColourSeeder(KeyframeSeeder):
    """Every patch of pure colour is an object that moves."""

    def judged(self, frames, position, background, index):
        self.examined.append(index)
        found = painted(frames[position]).astype(np.float32)
        return ColourKeyframe(index, frames[position], None, np.zeros((*SIZE, 2)), found, found, found, np.ones(SIZE))

    def parts(self, key, tracked):
        count, pieces = cv2.connectedComponents(painted(key.frame).view(np.uint8))
        return [Proposal((pieces == piece) - 0.5, 1.0) for piece in range(1, count)]

    def seed(self, video, key, pick):
        return Seed(key.index, pick.mask.view(np.uint8))


class ColourTracker(Tracker):
    look_ahead, steps_taken = 3, 0

    def start(self, frame, mask, random):
        return ColourTrack(self, frame[mask][0])


class ColourTrack(Track):
    def __init__(self, tracker, colour):
        self.tracker, self.colour = tracker, colour

    def step(self, frame):
        self.tracker.steps_taken += 1
        return Estimate((frame == self.colour).all(axis=2).astype(np.float32), 1.0)

    def lose(self):
        pass


def film(length, *actors, scenery=0):
    """Each actor is (colour, first frame, frames, row, side), and walks to and fro."""
    frames = [texture(SIZE, scenery, 12) // 2 + 30 for _ in range(length)]
    for colour, first, count, row, side in actors:
        for time in range(count):
            left = 4 + abs(3 * time % 180 - 90)
            frames[first + time][row : row + side, left : left + side] = colour
    return frames


def run(frames, live=False, tracker=None, **settings):
    overrides = {f"seeder.{key}": value for key, value in settings.items()}
    config = compose("infer", {"seeder._target_": "tests.test_discovery.ColourSeeder", **overrides})
    seeder = build(config.seeder)
    seeder.examined = []
    video = next(live_videos(frames, Selection())) if live else ArrayVideo(frames)
    return discover(video, seeder, tracker or ColourTracker(), 0, lambda seed: None)


def ids_by_colour(frames, **settings):
    """The labels on each colour, with 0 if any of its pixels was left out."""
    found = list(run(frames, **settings))
    assert [one.index for one in found] == list(range(len(frames)))
    labels, frames = np.array([one.labels(SIZE) for one in found]), np.array(frames)
    assert not labels[np.ptp(frames, axis=3) < 255].any()
    return [set(labels[(frames == colour).all(axis=3)].tolist()) for colour in (RED, GREEN, BLUE)]


@given(st.integers(0, 140), st.integers(7, 12))
def test_an_object_is_followed_from_its_entrance_whenever_that_is(first, count):
    assert ids_by_colour(film(152, (RED, first, count, 10, 16))) == [{1}, set(), set()]


def test_each_shot_has_its_subject_and_one_that_returns_has_its_id_again():
    shots = [film(12, (colour, 0, 12, 10, 20), scenery=place) for place, colour in enumerate([RED, GREEN, RED, BLUE])]
    frames = [frame for shot in shots for frame in shot]
    assert ids_by_colour(frames) == [{1}, {2}, {3}]
    assert [one.shot_start for one in run(frames) if one.shot_start] == [12, 24, 36]


@pytest.mark.parametrize(
    ("objects", "expected"), [("auto", [{1}, {2}, {0}]), (1, [{1}, {0}, {0}]), ("all", [{1}, {2}, {3}])]
)
def test_objects_of_about_equal_salience_are_all_subjects(objects, expected):
    frames = film(20, (RED, 0, 20, 4, 28), (GREEN, 0, 20, 40, 25), (BLUE, 0, 20, 80, 8))
    assert ids_by_colour(frames, objects=objects) == expected


@pytest.mark.parametrize(("side", "kept"), [(7, True), (3, False)])
def test_a_lesser_object_counts_for_more_where_it_has_frames_to_itself(side, kept):
    frames = film(30, (RED, 0, 20, 4, 28), (BLUE, 0, 30, 80, side))
    assert (0 not in ids_by_colour(frames)[2]) == kept


def test_a_minor_object_is_listed_as_passed_over():
    (passed,) = [one for found in run(film(9, (RED, 0, 9, 4, 28), (BLUE, 0, 9, 80, 8))) for one in found.passed_over]
    assert passed.box[1::2] == [80, 88] and "more salient" in passed.reason


def test_an_object_that_has_gone_costs_nothing():
    tracker, frames = ColourTracker(), film(600, (RED, 0, 20, 4, 20), (GREEN, 20, 580, 40, 20))
    assert ids_by_colour(frames, tracker=tracker, objects="all") == [{1}, {2}, set()]
    assert tracker.steps_taken < 600 + 70


def test_a_camera_is_empty_until_something_comes_and_keeps_its_stated_delay():
    frames, taken = film(90, (RED, 37, 30, 10, 20)), []
    for found in run((taken.append(0) or frame for frame in frames), live=True):
        assert len(taken) - found.index <= 23
        assert np.array_equal(found.labels(SIZE) > 0, painted(frames[found.index]))


def test_a_seed_frame_without_an_object_is_refused():
    with pytest.raises(VosError, match="No object was found on frame 2"):
        list(run(film(20, (RED, 10, 10, 4, 20)), frame=2))


@given(st.lists(st.integers(1, 3), min_size=1, max_size=12), st.integers(2, 9))
def test_stretches_hold_every_frame_once_and_repeats_together(times, longest):
    distinct = film(len(times), (RED, 0, len(times), 10, 20))
    frames = [frame for frame, count in zip(distinct, times, strict=True) for _ in range(count)]
    found = list(stretches(frames, longest, 4))
    assert [index for one in found for group in one.indices for index in group] == list(range(len(frames)))
    for one in found:
        assert sum(map(len, one.indices)) <= longest
        assert all(
            frames[index] is frame for frame, group in zip(one.frames, one.indices, strict=True) for index in group
        )
        assert len(set(map(id, one.frames))) == len(one.frames)


def patch(left, width=20):
    probability = np.zeros(SIZE, np.float32)
    probability[10:30, left : left + width] = 1
    return Patch.of(Estimate(probability, 1.0))


def trail(origin, patches, signature=(1.0,)):
    return Trail(Seed(origin, np.zeros(0)), origin, "object", np.array(signature), dict(patches))


@given(*[st.integers(0, 100), st.integers(1, 28)] * 2)
def test_patches_share_the_pixels_that_their_frames_do(left, width, other_left, other_width):
    first, second = patch(left, width), patch(other_left, other_width)
    assert first.shared(second) == (first.probability(SIZE) * second.probability(SIZE)).sum()


def test_a_part_is_merged_into_its_whole():
    part, whole = trail(0, {at: patch(at, 6) for at in range(9)}), trail(5, {at: patch(at) for at in range(12)})
    assert reconcile(part, whole, {}, RULES)
    assert [one.area for one in part.patches.values()] == [400] * 12


def test_a_track_that_jumps_onto_another_object_ends_there_but_one_that_crosses_it_goes_on():
    for places, kept in (([80, 60, 40, 10, 10, 10], [0, 1, 2]), ([80, 60, 10, 10, 60, 80], [0, 1, 2, 3, 4, 5])):
        still, other = trail(5, {at: patch(10) for at in range(6)}), trail(0, enumerate(map(patch, places)))
        assert not reconcile(still, other, {}, RULES, known_apart=True)
        assert sorted(other.patches) == kept and len(still.patches) == 6


def test_a_tail_clings_to_its_animal_and_a_passer_by_does_not():
    animal = trail(0, {at: patch(10 + at) for at in range(10)})
    tail, passer = (trail(0, {at: patch(30 + speed * at, 6) for at in range(10)}) for speed in (1, 8))
    assert (tail.clings_to(animal), passer.clings_to(animal), animal.clings_to(tail)) == (1, 0.1, 0)


def test_ids_go_on_past_254_while_labels_and_memory_are_reused():
    gallery, looks = Gallery(0.8), np.eye(600)
    stays = trail(0, dict.fromkeys(range(600), patch(0)), looks[0])
    stays.identity = gallery.identify(stays, [])
    found = [gallery.identify(trail(at, {at: patch(50)}, looks[at]), [stays]) for at in range(1, 600)]
    assert [one.id for one in found] == list(range(2, 601))
    assert [one.label for one in found] == [2 + at % 253 for at in range(599)]
    assert len(gallery.known) == 254


@pytest.mark.parametrize(
    ("word", "name"),
    [("People", "person"), ("bike", "bicycle"), ("BUSES", "bus"), ("cell_phone", "cell phone"), ("skis", "skis")],
)
def test_classes_are_known_by_their_ordinary_spellings(word, name):
    assert class_named(word, ["person", "bicycle", "bus", "cell phone", "skis"]) == name


def test_an_unknown_class_lists_the_known_ones():
    with pytest.raises(VosError, match=r"choose from bus, person\. .*seeder=sps"):
        class_named("zebrafish", ["person", "bus"])
