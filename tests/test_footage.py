"""The real networks on what happens in real videos."""

import io
import json
from itertools import islice

import numpy as np
import pytest
from PIL import Image

import vos
from tests.clips import masks_in, save_frames
from tests.scenes import SIZE, Studio
from vos.config import build, compose
from vos.hardware import Hardware, pick_device
from vos.metrics.frames import region_and_contour
from vos.pixels.geometry import box_of, grow, iou
from vos.seeding.base import Seed
from vos.tracking.follow import follow
from vos.tracking.memory.track import MemoryTrack
from vos.video.arrays import LOOK_AHEAD, ArrayVideo
from vos.video.masks import read_mask

FAST = {"preset": "fast"}


@pytest.fixture(scope="module")
def studio(data):
    return Studio(data)


def segment(shots, overrides=None, **settings):
    """The predicted ids, the true ids and the confidences."""
    frames = list(vos.segment([frame for frame, _ in shots], overrides, **settings))
    return (
        np.array([frame.mask for frame in frames]),
        np.array([labels for _, labels in shots]),
        [frame.confidence for frame in frames],
    )


def from_first_mask(shots, tmp_path, **settings):
    Image.fromarray((shots[0][1] == 1) * np.uint8(255)).save(tmp_path / "first.png")
    return segment(shots, {"seeder.path": tmp_path / "first.png"}, seeder="mask", **settings)[:2]


def assert_follows(found, truth, least=0.75):
    """Every frame: empty while the object is away, and on it when most of it shows."""
    whole = truth.sum(axis=(1, 2)).max()
    for index, (ours, true) in enumerate(zip(found, truth, strict=True)):
        if not true.any() or true.sum() > whole / 2:
            assert iou(ours, true) > least, f"frame {index}"


def test_the_demo_character_is_found_alike_by_python_and_the_command(cli, bunny_clip, tmp_path):
    assert cli("infer", f"input={bunny_clip}", "preset=fast", "output=out", "cache=false")[0] == 0
    frames = list(vos.segment(bunny_clip, cache=False, **FAST))
    assert [frame.index for frame in frames] == list(range(8))
    assert np.array_equal(masks_in(tmp_path / "out/masks/bunny"), [frame.mask for frame in frames])
    assert box_of(frames[0].mask > 0) == pytest.approx((120, 90, 460, 400), abs=25)


@pytest.mark.parametrize("quality", [30, 50, 80])
def test_the_rocks_that_it_leans_on_are_left_out(quality, bunny):
    """At these qualities the detector's box holds the rocks on one of the two keyframes."""

    def compressed(frame):
        Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=quality)
        return np.asarray(Image.open(file))

    for frame in vos.segment([compressed(frame) for frame in bunny], **FAST):
        assert frame.mask[280, 330] == 1 and not frame.mask[295:392, 55:140].any()


@pytest.mark.parametrize(
    "settings",
    [
        {"seeder": "motion", "seeder.instances.size": 512, "tracker": "none", "end": 2},
        {
            "seeder": "motion",
            "seeder.instances.size": 512,
            "seeder/flow": "coarse_to_fine",
            "seeder.remove_camera": False,
            "end": 2,
        },
        {"seeder": "prompt", "seeder.box": [150, 90, 465, 405], "seeder.size": 384, "end": 2},
        {
            "seeder": "prompt",
            "seeder.points": [[330, 280]],
            "seeder.background": [[110, 330]],
            "seeder.size": 512,
            "end": 2,
        },
        {"seeder.detector": None, "end": 4},
    ],
)
def test_other_seeders_find_it_too(settings, bunny):
    mask = next(vos.segment(bunny, settings, **FAST)).mask
    assert mask[280, 330] == 1
    assert 0.08 < mask.mean() < 0.17


def test_a_box_round_a_dull_object_gives_all_of_it(bunny):
    rock = {"seeder.box": [55, 295, 168, 392]}
    assert next(vos.segment(bunny[:1], rock, seeder="prompt")).mask[295:392, 55:168].mean() > 0.5


def test_the_objectness_tracker_repeats_under_one_seed_and_keeps_nothing(studio, tmp_path):
    shots = [studio.shot(studio.road, (studio.car, 40 + 9 * step, 120)) for step in range(4)]
    other = [studio.shot(studio.field, (studio.dog, 200, 100))] * 2
    for name, video in (("a", shots), ("b", other), ("c", shots)):
        save_frames(tmp_path / "set/videos" / name, [frame for frame, _ in video])
        save_frames(tmp_path / "set/masks" / name, [labels for _, labels in video])
    from vos.cli.infer import main

    settings = {
        "data": "folder",
        "data.root": tmp_path / "set",
        "seeder": "truth",
        "tracker": "objectness",
        "export": "mattes",
    }
    assert main(compose("infer", settings | {"output": tmp_path / "out", "tracker.size": 256}), tmp_path / "out") > 85
    assert np.array_equal(masks_in(tmp_path / "out/mattes/a"), masks_in(tmp_path / "out/mattes/c"))


def test_an_object_that_enters_late_and_leaves_for_good(studio):
    shots = [studio.shot(studio.road, (studio.car, 30 * step - 330, 120)) for step in range(36)]
    found, truth, _ = segment(shots)
    assert_follows(found > 0, truth > 0)


@pytest.mark.parametrize("tracker", ["memory", "objectness"])
def test_an_object_that_is_hidden_and_returns_elsewhere(tracker, studio, tmp_path):
    found, truth = from_first_mask(studio.hiding(), tmp_path, tracker=tracker)
    assert_follows(found == 1, truth == 1)


@pytest.mark.parametrize(("interval", "looked_at"), [(6, [3, 6, 12]), (3, [1, 3, 6, 9, 12])])
def test_leaps_lengthen_once_the_object_has_been_carried(interval, looked_at, studio, monkeypatch):
    shots = [studio.shot(studio.road, (studio.car, 40 + 2 * step, 120)) for step in range(13)]
    frames, seen, look = [frame for frame, _ in shots], [], MemoryTrack._observe
    monkeypatch.setattr(
        MemoryTrack,
        "_observe",
        lambda track, frame, *rest, **more: seen.append(frame) or look(track, frame, *rest, **more),
    )
    tracker = build(compose("infer", {"tracker.size": 192, "tracker.interval": interval}).tracker)
    tracker.load(Hardware.on(pick_device("cpu")))
    found = [one.labels(SIZE) for one in follow(ArrayVideo(frames), iter([Seed(0, shots[0][1])]), tracker, 0, print)]
    assert [index for index, frame in enumerate(frames) if any(frame is one for one in seen)] == looked_at
    assert_follows(np.array(found) > 0, np.array([labels for _, labels in shots]) > 0, 0.9)


def test_a_fade_in_from_black(studio):
    shots = [studio.shot(studio.road, (studio.car, 60 + 6 * step, 120)) for step in range(14)]
    light = np.clip((np.arange(14) - 2) / 5, 0, 1)
    found, truth, _ = segment(
        [
            ((frame * level).astype(np.uint8), labels * (level > 0))
            for (frame, labels), level in zip(shots, light, strict=True)
        ],
        **FAST,
    )
    assert not found[:3].any()
    assert_follows(found[5:] > 0, truth[5:] > 0)


@pytest.mark.parametrize("precision", ["auto", 32])
def test_a_look_alike_does_not_steal_the_mask(precision, studio, tmp_path):
    found, truth = from_first_mask(studio.crossing(), tmp_path, **{"trainer.precision": precision})
    touching = np.array([(grow(labels == 1, 3) & (labels == 2)).any() for labels in truth])
    assert touching[10] and not touching[-1]
    assert_follows(found[~touching] == 1, truth[~touching] == 1)
    # While identical things overlap the mask may cover both, but it never leaves its own.
    assert min((ours[true == 1] == 1).mean() for ours, true in zip(found, truth, strict=True)) > 0.8


def test_the_object_is_the_same_after_a_cut_and_nothing_takes_its_place(studio, tmp_path):
    shots = [studio.shot(studio.road, (studio.dog, 30 + 5 * step, 120)) for step in range(5)]
    shots += [studio.shot(studio.field, None, (studio.car, 45, 130))] * 5
    shots += [studio.shot(studio.road[::-1], (studio.dog, 330 - 5 * step, 40)) for step in range(5)]
    found, truth = from_first_mask(shots, tmp_path)
    assert_follows(found == 1, truth == 1)


def test_separately_moving_objects_get_their_own_ids(studio):
    shots = [
        studio.shot(studio.road, (studio.car, 20 + 8 * step, 170), (studio.dog, 330 - 7 * step, 30))
        for step in range(10)
    ]
    found, truth, _ = segment(shots, {"seeder.objects": "all"}, **FAST)
    assert found.max() == 2
    for object_id in (1, 2):
        assert_follows(found == np.median(found[0][truth[0] == object_id]), truth == object_id)


@pytest.mark.parametrize("count", [1, 2])
def test_a_still_object_is_taken_with_low_confidence(count, studio):
    found, truth, confidences = segment([studio.shot(studio.road, (studio.car, 170, 110))] * count, **FAST)
    assert_follows(found > 0, truth > 0)
    assert max(confidences) < 0.4


def test_a_video_with_no_object_says_so(cli, tmp_path):
    gradient = np.broadcast_to(np.linspace(90, 140, 160, dtype=np.uint8)[:, None], (120, 160, 3))
    save_frames(tmp_path / "wall", [gradient] * 3)
    code, text = cli("infer", "input=wall", "preset=fast", "output=out")
    assert code == 0 and "No object was found" in text
    assert masks_in(tmp_path / "out/masks/wall").shape == (3, 120, 160)
    assert not masks_in(tmp_path / "out/masks/wall").any()


def test_a_camera_is_followed_as_it_goes_even_if_it_starts_on_nothing(studio):
    taken = []

    def camera():
        for step in range(10_000):
            taken.append(studio.shot(studio.road, (studio.car, 5 * step - 70, 120)))
            yield taken[-1][0] * np.uint8(step >= LOOK_AHEAD)

    for expected, frame in enumerate(islice(vos.segment(camera(), **FAST), 48)):
        assert frame.index == expected and len(taken) <= expected + LOOK_AHEAD + 8
        assert iou(frame.mask > 0, (taken[expected][1] > 0) & (expected >= LOOK_AHEAD)) > 0.75


def test_a_4k_frame_gets_a_full_size_mask(studio):
    frame, labels = (image.repeat(8, 0).repeat(8, 1) for image in studio.shot(studio.road, (studio.car, 170, 110)))
    first, second = vos.segment(
        [frame] * 2, {"seeder.box": box_of(labels > 0), "seeder.size": 384}, seeder="prompt", **FAST
    )
    assert first.mask.shape == second.mask.shape == (2160, 3840)
    assert iou(second.mask > 0, labels > 0) > 0.85


def test_davis_with_no_annotation(cli, data, tmp_path):
    videos = "data=davis2016", f"data.root={data / 'DAVIS'}", "data.videos=[horsejump-high,breakdance]", "stride=6"
    assert cli("infer", *videos, "output=out", "export=masks")[0] == 0
    assert (
        min(scores["J"] for scores in json.loads((tmp_path / "out/metrics.json").read_text())["videos"].values()) > 80
    )


def test_the_api_leaves_a_host_application_its_hydra(bunny):
    from hydra import compose, initialize
    from hydra.core.global_hydra import GlobalHydra

    vos.segment(bunny)
    assert not GlobalHydra.instance().is_initialized()
    with initialize(version_base="1.3"):
        vos.segment(bunny, tracker="objectness")
        assert compose(overrides=["+mine=1"]) == {"mine": 1}
    with pytest.raises(vos.VosError, match="uint8 RGB"):
        next(vos.segment([np.zeros((8, 8))]))


def test_the_seed_leaves_out_the_objects_shadow(data):
    settings = {"seeder.frame": 10, "seeder.keyframes": 1, "start": 10, "end": 12}
    seed = next(vos.segment(data / "DAVIS/JPEGImages/480p/car-shadow", settings)).mask
    truth = read_mask(data / "DAVIS/Annotations/480p/car-shadow/00010.png")
    assert np.mean(region_and_contour(seed > 0, truth > 0)) > 0.95
