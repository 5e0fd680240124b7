"""The judge's inputs, its weights on disk, and teaching it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import vos
from tests.clips import encode, red_square, save_frames, texture
from tests.offline_runs import offline_runs
from tests.scenes import Studio
from vos.config import compose, plain
from vos.datasets.examples import Example, MaskFile
from vos.errors import VosError
from vos.objectness.judge_weights import SHIPPED, load_judge
from vos.objectness.small_weights import write_as_shipped
from vos.pixels.cues import CHANNELS, Background, _median, cues, neighbours
from vos.pixels.flow import InverseSearchFlow
from vos.pixels.geometry import iou
from vos.training.judge.composing import Composer
from vos.training.judge.scene import Chances
from vos.video.masks import write_mask


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.just(3))))
def test_the_sorting_network_finds_the_median(values):
    assert np.array_equal(_median(list(values)), np.sort(values, axis=0)[len(values) // 2])


@given(st.integers(1, 12), st.integers(0, 11), st.sampled_from([1, 4]))
def test_neighbours_lie_in_the_video_and_are_the_same_backwards(length, index, gap):
    index %= length
    found = neighbours(index, length, gap)
    assert all(0 <= other < length and other != index for other in found) and bool(found) == (length > 1)
    assert {length - 1 - other for other in neighbours(length - 1 - index, length, gap)} == set(found)


def test_cues_show_what_moves_and_not_the_camera():
    scenery, patch = texture((120, 220), 0), texture((30, 30), 1)
    frames = [scenery[:, 2 * time : 160 + 2 * time].copy() for time in range(9)]
    for time, frame in enumerate(frames):
        frame[45:75, 53 + 3 * time : 83 + 3 * time] = patch
    maps, velocity = cues(frames, 4, Background.over(frames), InverseSearchFlow(), (30, 40))
    assert maps.shape == (CHANNELS, 30, 40) and np.isfinite(maps).all()
    assert velocity[15, 20] == pytest.approx(np.array([5, 0]) * 512 / 160, abs=1.5)
    assert np.abs(velocity[2:8, 4:-4]).max() < 1


@pytest.mark.parametrize("seed", range(6))
def test_dreams_share_their_labelled_frame_so_that_only_motion_tells_them_apart(seed, tmp_path):
    frames, masks = red_square(1)
    save_frames(tmp_path, frames)
    write_mask(tmp_path / "mask.png", masks[0].astype(np.uint8))
    chances = Chances(**plain(compose("train", {"experiment": "judge"}).loader.chances))
    example = Example(tmp_path / "00000.png", MaskFile(tmp_path / "mask.png"))
    first, second = Composer(chances, [], np.random.default_rng(seed)).dreams(example, 2)
    assert np.array_equal(first[first.labelled], second[second.labelled])
    assert np.array_equal(first.clip.truth() > 0, second.clip.truth() > 0)
    assert not np.array_equal(first.clip.frame(3), second.clip.frame(3))


def test_the_shipped_weights_are_small_and_survive_saving(tmp_path):
    assert SHIPPED.stat().st_size < 2 << 20
    write_as_shipped(Path(shutil.copy(SHIPPED, tmp_path / "copy.safetensors")), "judge")
    ours, again = (load_judge(path)[0].state_dict() for path in (SHIPPED, tmp_path / "judge.safetensors"))
    assert all(torch.equal(ours[key], again[key]) for key in ours)
    (tmp_path / "cut.safetensors").write_bytes(SHIPPED.read_bytes()[:5000])
    with pytest.raises(VosError, match="copy or train it again"):
        load_judge(tmp_path / "cut.safetensors")


def test_masks_of_one_of_two_movers_teach_the_default_to_pick_that_kind(data, script, tmp_path):
    studio = Studio(data)

    def clip(scenery, car, dog):
        places = [
            ((studio.car, car[0] + 7 * time, car[1]), (studio.dog, dog[0] - 6 * time, dog[1])) for time in range(8)
        ]
        return map(np.array, zip(*(studio.shot(scenery, *actors) for actors in places), strict=True))

    for name, car, dog in (("a", (20, 170), (330, 20)), ("b", (250, 30), (100, 140))):
        frames, labels = clip(studio.road, car, dog)
        (tmp_path / "mine/videos").mkdir(parents=True, exist_ok=True)
        encode(tmp_path / f"mine/videos/{name}.mp4", frames)
        write_mask(tmp_path / f"mine/masks/{name}/00004.png", (labels[4] == 2).astype(np.uint8))
    short = "loader.size=256", "loader.dreams=0", "loader.views=40", "loader.validation=2", "loader.batch_size=4"
    words = "experiment=adapt", "data=folder", "data.root=mine", "logger=wandb", "logger.offline=true", "output=run"
    done = script("train.py", *words, *short, "trainer.max_epochs=5")
    assert done.returncode == 0, done.stderr
    assert list((tmp_path / "run").glob("wandb/*/files/media/images/val/*")) and offline_runs(tmp_path / "run")
    frames, labels = clip(studio.field, (170, 150), (300, 10))
    for checkpoint, car_is_found in ((None, True), (tmp_path / "run/checkpoints/best.ckpt", False)):
        found = vos.segment(frames, {"seeder.size": 256, "seeder.objects": "all"}, preset="fast", checkpoint=checkpoint)
        masks = np.array([frame.mask > 0 for frame in found])
        assert iou(masks, labels > 0 if car_is_found else labels == 2) > 0.85
