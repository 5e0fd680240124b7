import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import floats, integers
from sklearn.metrics import average_precision_score

from vos.datasets.davis import Davis2016, Davis2017
from vos.metrics.frames import boundary, region_and_contour, statistics
from vos.metrics.pooled import average_precision, matched_precision_recall
from vos.metrics.stability import Stability, cheapest_path
from vos.video.masks import read_mask, write_mask


def test_every_frame_matches_the_official_scores(data):
    official, davis = json.loads((data / "reference/osvos-2016.json").read_text()), Davis2016(data / "DAVIS")
    for video in davis.videos():
        folder = data / "reference/osvos-2016" / video.name
        ours = [
            region_and_contour(read_mask(folder / f"{video.stem(index)}.png") > 0, davis.truth(video, index) > 0)
            for index in davis.scored(video)
        ]
        assert np.abs(np.transpose(ours) - [official[video.name][key] for key in "JF"]).max() < 0.001


def test_temporal_stability_matches_the_official_scores(data):
    official, davis = json.loads((data / "reference/osvos-2016.json").read_text()), Davis2016(data / "DAVIS")
    stable = [video for video in davis.videos() if davis.facts[video.name]["eval_t"]]
    assert len(stable) == 5
    for video in stable:
        scores = davis.score_folder(video, data / "reference/osvos-2016")
        assert scores["T"] / 100 == pytest.approx(official[video.name]["T"], abs=0.02), video.name


def test_2017_means_match_the_official_scores(data):
    official, davis = json.loads((data / "reference/osvos-2017.json").read_text()), Davis2017(data / "DAVIS2017")
    scores = {video.name: davis.score_folder(video, data / "reference/osvos-2017") for video in davis.videos()}
    for name, expected in official.items():
        video, object_id = name.rsplit("_", 1)
        assert {key: scores[video]["objects"][object_id][key] / 100 for key in "JF"} == pytest.approx(
            expected, abs=0.001
        )
    assert davis.combine(scores)["J"] / 100 == pytest.approx(
        np.mean([one["J"] for one in official.values()]), abs=0.001
    )


def test_unsupervised_ids_are_matched_and_a_missed_object_scores_zero(data):
    davis = Davis2017(data / "DAVIS2017", task="unsupervised", videos=["bmx-trees"])
    (video,) = davis.videos()
    video.numbers = range(6)
    swapped = davis.score(video, lambda index: np.uint8([0, 7, 3])[davis.truth(video, index)])
    assert swapped["J&F"] == 100
    missed = davis.score(video, lambda index: np.uint8([0, 0, 1])[davis.truth(video, index)])
    assert [one["J"] for one in missed["objects"].values()] == [0, 100]


def test_the_score_command_names_a_missing_mask(cli, data, tmp_path):
    shutil.copytree(
        data / "reference/osvos-2016/car-shadow", tmp_path / "masks/car-shadow", copy_function=shutil.copyfile
    )
    (tmp_path / "masks/car-shadow").chmod(0o755)
    command = (
        "score",
        "predictions=masks",
        f"data.root={data / 'DAVIS'}",
        "data.videos=[car-shadow]",
        "data.temporal=false",
    )
    assert cli(*command, "output=whole")[0] == 0
    metrics = json.loads((tmp_path / "whole/metrics.json").read_text())
    official = json.loads((data / "reference/osvos-2016.json").read_text())["car-shadow"]
    assert metrics["J"] == metrics["videos"]["car-shadow"]["J"] == pytest.approx(100 * np.mean(official["J"]), abs=0.05)
    assert metrics["attributes"]["BC"]["F"] == metrics["F"]
    write_mask(tmp_path / "masks/car-shadow/00007.png", np.zeros((480, 854), np.uint8))
    code, text = cli(*command, "output=whole")
    assert code and "overwrite=true" in text
    (tmp_path / "masks/car-shadow/00007.png").unlink()
    code, text = cli(*command, "output=holed")
    assert code and "00007.png is missing" in text


@given(arrays(bool, (9, 11)), arrays(bool, (9, 11)))
def test_contour_accuracy_against_brute_force(first, second):
    first, second = np.pad(first, ((0, 90), (120, 0))), np.pad(second, ((0, 90), (120, 0)))
    ours, theirs = np.argwhere(boundary(first)), np.argwhere(boundary(second))
    expected = float(len(ours) == len(theirs) == 0)
    if len(ours) and len(theirs):
        near = np.linalg.norm(ours[:, None] - theirs, axis=2) <= 2
        precision, recall = near.any(axis=1).mean(), near.any(axis=0).mean()
        expected = 2 * precision * recall / max(precision + recall, 1e-12)
    assert region_and_contour(first, second)[1] == pytest.approx(expected)


def test_statistics():
    assert statistics("J", np.array([1, 0.8, 0.5, 0.4, 0.2])) == pytest.approx({"J": 58, "J_recall": 40, "J_decay": 60})
    assert statistics("J", np.linspace(1, 0, 1001))["J_decay"] == pytest.approx(75)


@given(arrays(float, (4, 5), elements=floats(0, 1)))
def test_the_cheapest_path_against_recursion(costs):
    def cheapest(row, column):
        earlier = [
            cheapest(*cell) for cell in ((row - 1, column), (row, column - 1), (row - 1, column - 1)) if min(cell) >= 0
        ]
        return costs[row, column] + min(earlier, default=0)

    assert costs[tuple(cheapest_path(costs).T)].sum() == pytest.approx(cheapest(3, 4))


def test_a_shape_that_only_moves_is_stable():
    stability, mask = Stability(), np.zeros((80, 80), bool)
    mask[10:40, 10:25] = mask[30:40, 10:50] = True
    for frame in (mask, np.roll(mask, 9, axis=1), ~np.ones_like(mask), mask, mask[::-1]):
        stability.add(frame)
    assert stability.values[0] == 0 < stability.values[1]
    assert len(stability.values) == 2


@given(arrays(int, 30, elements=integers(0, 5)), arrays(bool, 30))
def test_average_precision(scores, truth):
    truth[0] = True
    histograms = (np.bincount(scores[where], minlength=6) for where in (truth, ~truth))
    assert average_precision(*histograms) == pytest.approx(average_precision_score(truth, scores))


def test_an_unmatched_region_has_full_precision_and_no_recall():
    assert matched_precision_recall(np.array([[90, 0], [10, 0]])) == pytest.approx((0.95, 0.5))
    assert matched_precision_recall(np.array([[80, 10], [0, 10]])) == pytest.approx((0.75, (8 / 9 + 1) / 2))
