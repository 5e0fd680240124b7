"""`vos compare`, and what a scored run tells about its own losses."""

import base64
import csv
import io
import json
import re
import shutil

import numpy as np
import pytest
import wandb
from PIL import Image
from scipy import stats

from tests.clips import RED, ROOT, red_square, save_frames
from tests.offline_runs import offline_runs
from vos.files import write_json


def rows(path):
    return list(csv.DictReader(path.open()))


def scored(folder, scores, seconds):
    write_json(folder / "metrics.json", {"videos": {f"v{n}": {"J&F": float(one)} for n, one in enumerate(scores)}})
    videos = {f"v{n}": {"seconds": {"load": 9.0, "track": seconds}} for n in range(len(scores))}
    write_json(folder / "summary.json", {"videos": videos})


def test_differences_are_paired_by_video(cli, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    baseline, gains = random.uniform(20, 90, 30), np.append(random.normal(1, 1, 29), 0.05)
    scored(tmp_path / "2024_01", baseline, 2.0)
    scored(tmp_path / "b (new)", [*(baseline + gains), 50], 3.0)
    monkeypatch.setenv("WANDB_X_DISABLE_STATS", "true")
    code, text = cli("compare", "runs=[2024_01, b (new)]", "output=out", "logger=wandb", "logger.offline=true")
    wandb.teardown()
    assert code == 0 and "not every run has them: v30" in text
    first, second = rows(tmp_path / "out/compare.csv")
    assert (first["run"], first["seconds"], second["run"], second["seconds"]) == ("2024_01", "60.0", "b (new)", "90.0")
    assert float(second["difference"]) == pytest.approx(gains.mean())
    expected = stats.bootstrap([gains], np.mean, method="percentile", random_state=1).confidence_interval
    assert [float(second["low"]), float(second["high"])] == pytest.approx(list(expected), abs=0.02)
    assert (int(second["wins"]), int(second["losses"])) == ((gains > 0.1).sum(), (gains < -0.1).sum())
    assert [float(row["difference"]) for row in rows(tmp_path / "out/differences.csv")[1::2]] == pytest.approx(gains)
    (logged,) = offline_runs(tmp_path / "out")
    assert len(logged.table("videos")["data"]) == 60 and list(logged.folder.rglob("plot*.png"))
    for cause, words in {
        "compare.csv exists": ["runs=[2024_01,b (new)]", "output=out"],
        "nothing to compare": ["runs=2024_01"],
        "holds no scores": ["runs=[2024_01,out]"],
        "set metric= to one of J&F": ["runs=[2024_01,b (new)]", "metric=T"],
    }.items():
        code, text = cli("compare", *words)
        assert code and cause in text and len(text.splitlines()) == 1


@pytest.fixture
def dataset(tmp_path):
    """The truth lies 4 pixels below the square on the first frame, and 8 on the others."""
    frames, masks = red_square(5)
    save_frames(tmp_path / "set/videos/a", frames)
    truth = [np.roll(mask, 8 if number else 4, axis=0) * np.uint8(255) for number, mask in enumerate(masks)]
    save_frames(tmp_path / "set/masks/a", truth)
    return *RED, "data=folder", "data.root=set"


def test_a_sweep_is_compared_by_what_it_swept_and_with_a_released_run(cli, dataset, tmp_path):
    cli("infer", "-m", *dataset, "start=1,-1,0", "export=masks", "output=sweep")
    shutil.copytree(ROOT / "tests/released/scored", tmp_path / "old")
    assert cli("compare", "runs=[sweep,old]", "metric=J", "output=out")[0] == 0
    table = rows(tmp_path / "out/compare.csv")
    assert [row["run"] for row in table] == ["sweep/0 start=1", "sweep/2 start=0", "old"] and "low" not in table[0]
    assert [float(row["difference"]) for row in table[1:]] == pytest.approx([(60 - 100 / 3) / 5, 200 / 3])


def test_a_scored_run_shows_where_it_loses(cli, dataset, tmp_path):
    assert cli("infer", *dataset, "export=masks", "output=out")[0] == 0
    path = tmp_path / "out/records/a.json"
    record = json.loads(path.read_text())
    assert [row["J"] for row in record["frame_scores"]] == [60, 33.33, 33.33, 33.33, 33.33]
    (row,) = rows(tmp_path / "out/videos.csv")
    assert (float(row["lost_in_finding"]), float(row["lost_in_following"])) == pytest.approx((40, 21.33), abs=0.02)
    write_json(path, record | {"candidates": [{"frame": 2, "box": [40, 8, 60, 28], "score": 0.2, "reason": "<still>"}]})
    assert cli("export", "run=out", "export=report")[0] == 0
    page = (tmp_path / "out/report.html").read_text()
    assert "Frame 2, score 0.20: &lt;still&gt;" in page and "00001: J 33.3" in page and "00000: J" not in page
    last = np.asarray(Image.open(io.BytesIO(base64.b64decode(re.findall(r'jpeg;base64,([^"]+)', page)[-1]))))
    assert last[39, 10:18].min() > 180 and last[8, 46:54, 0].min() > 200  # the truth's lower edge, and the box
