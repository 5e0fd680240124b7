"""The detail network: what it is shown, what it learns from, and what the shipped weights do."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import texture
from vos.config import build, compose
from vos.errors import VosError
from vos.files import read_json
from vos.pixels.geometry import grow
from vos.pixels.window import Window
from vos.tracking.corrector import Corrector, load_corrector
from vos.tracking.detail.evidence import ALONG_CAMERA, COLOUR, evidence
from vos.tracking.detail.refiner import DESIGN, SHIPPED
from vos.training.detail.ropes import Place, Ropes, Scene

SIZE = 160, 240


def filmed(step):
    """A red disc that moves against the scenery, while the camera pans."""
    mask = np.hypot(*(np.mgrid[: SIZE[0], : SIZE[1]] - [[[80]], [[100 + 3 * step]]])) < 30
    picture = texture((SIZE[0], SIZE[1] + 10))[:, 4 * step : 4 * step + SIZE[1]].copy()
    picture[mask] = 250, 20, 20
    return picture, mask


@pytest.fixture(scope="module")
def refiner(hardware):
    refiner = build(compose("infer", {"tracker.refiner.smallest": 0}).tracker.refiner)
    refiner.load(hardware)
    return refiner


def test_a_window_shows_the_same_changes_as_the_whole_frame():
    (picture, mask), (neighbour, _), window = filmed(0), filmed(1), Window(SIZE, (50, 30, 170, 140))
    part, whole = (evidence(picture, neighbour, mask * np.uint8(255), one) for one in (window, Window.whole(SIZE)))
    assert np.abs(part.astype(int) - whole[window.area]).mean(axis=(0, 1)).max() < 1


def test_the_evidence_cancels_the_cameras_motion_and_knows_the_objects_colours():
    (picture, mask), (neighbour, _) = filmed(0), filmed(1)
    maps = evidence(picture, neighbour, mask * np.uint8(255), Window.whole(SIZE)).astype(int)
    scenery = ~grow(mask, 12)
    assert np.median(np.abs(maps[..., ALONG_CAMERA] - 128)[scenery]) <= 2
    assert maps[..., COLOUR][mask].min() > 240 and np.median(maps[..., COLOUR][scenery]) < 20


@given(st.integers(0, 1000), st.sampled_from(Place))
def test_a_drawn_line_changes_the_truth_only_as_its_place_says(seed, place):
    (picture, mask), (neighbour, moved) = filmed(0), filmed(1)
    scene = Scene(picture.copy(), neighbour, mask.copy(), moved)
    Ropes(scene, np.random.default_rng(seed)).draw(place)
    gained, lost, painted = scene.truth & ~mask, mask & ~scene.truth, (scene.picture != picture).any(axis=2)
    assert place is Place.HELD or not gained.any()
    assert place is Place.IN_FRONT or not (lost.any() or painted[mask].any())
    assert not ((gained | lost) & ~grow(painted, 2)).any()


def test_an_untrained_network_leaves_the_mask_as_it_is():
    maps = torch.randint(256, (1, 32, 48, 8), dtype=torch.uint8)
    assert torch.equal(Corrector(DESIGN)(maps) >= 0, maps[..., 0] > 127)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 39))
def test_any_size_is_refined_and_an_empty_mask_stays_empty(refiner, height, width, corner):
    picture, probability = texture((40, 40))[:height, :width], np.zeros((height, width), np.float32)
    probability[corner:, corner:] = 1
    refined = refiner(picture, picture, probability)
    assert refined.shape == probability.shape and refined.dtype == np.float32
    assert (refined > 0.5).any() == probability.any()


@pytest.mark.parametrize("video", ["horsejump-high", "bmx-trees"])
def test_the_shipped_weights_mend_the_trackers_masks_of_an_unseen_video(cli, data, tmp_path, video):
    command = "infer", "data=davis2016", f"data.root={data / 'DAVIS'}", f"data.videos=[{video}]", "seeder=truth"
    for refine in ("true", "false"):
        assert (
            cli(
                *command,
                "end=13",
                "tracker.interval=1",
                "export=masks",
                f"tracker.refine={refine}",
                f"output=is_{refine}",
            )[0]
            == 0
        )
    refined, rough = (read_json(tmp_path / f"is_{refine}/metrics.json")["J&F"] for refine in ("true", "false"))
    assert refined > rough


def test_other_weights_are_refused(tmp_path):
    from vos.objectness.judge_weights import SHIPPED as JUDGE

    assert SHIPPED.stat().st_size < 1 << 19
    with pytest.raises(VosError, match="as a detail network"):
        load_corrector(JUDGE, DESIGN)
