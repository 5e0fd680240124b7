"""What release 0.1.0 wrote, in tests/released, opens in every command."""

import json
import shutil

import numpy as np
import pytest
import yaml

import vos
from tests.clips import ROOT, masks_in
from tests.test_commands import snapshot, summary
from vos.sps.bank import Bank

BANK_FEATURES = (
    "exemplars/salient=regions",
    "exemplars/features=vgg16",
    "exemplars.features.name=timm/resnet18.a1_in1k",
    "exemplars.features.template=1",
)


@pytest.fixture(autouse=True)
def released(tmp_path):
    shutil.copytree(ROOT / "tests/released", tmp_path, dirs_exist_ok=True)


def test_a_run_takes_every_export_and_keeps_its_masks(cli, tmp_path):
    before = snapshot(tmp_path / "run/masks")
    code, text = cli("export", "run=run", "export=all")
    assert code == 0, text
    assert snapshot(tmp_path / "run/masks") == before
    assert summary(tmp_path / "run") == summary(ROOT / "tests/released/run")


def test_a_run_is_fixed_with_its_own_tracker_and_its_exports_follow(cli, tmp_path):
    run, before = tmp_path / "run", snapshot(tmp_path / "run")
    assert [(one["id"], one["first"], one["last"]) for one in vos.open_run(run).objects()] == [(1, 0, 5)]
    masks = masks_in(run / "masks/bunny")
    assert cli("fix", "run=run", "object=1", "delete=true")[0] == 0
    assert not json.loads((run / "coco/bunny.json").read_text())["annotations"]
    assert all((run / file).read_bytes() != before[run / file] for file in ("overlays/bunny.mp4", "report.html"))
    assert vos.open_run(run).fix(frame=1, mask=masks[1], reach=1)["frames"] == 3
    assert cli("fix", "run=run", "undo=true")[0] == cli("fix", "run=run", "undo=true")[0] == 0
    assert np.array_equal(masks_in(run / "masks/bunny"), masks)


def test_a_class_that_has_moved_is_found_by_its_name(cli, tmp_path):
    path = tmp_path / "scored/config.yaml"
    settings = yaml.safe_load(path.read_text())
    settings["data"] |= {"_target_": "vos.gone.Folder", "dropped_since": 1}
    path.write_text(yaml.dump(settings))
    assert cli("fix", "run=scored", "video=a", "object=1", "delete=true")[0] == 0
    scores = json.loads((tmp_path / "scored/metrics.json").read_text())
    assert (scores["videos"]["a"]["J"], scores["J"]) == (0, 50)


def test_a_run_is_scored_and_is_replaced_only_on_request(cli, tmp_path):
    assert cli("score", "predictions=scored", "data=folder", "data.root=set", "start=1", "output=again")[0] == 0
    assert json.loads((tmp_path / "again/metrics.json").read_text())["J"] == 100
    command = "infer", "data=folder", "data.root=set", "seeder=truth", "tracker.size=128", "start=3", "output=scored"
    before = snapshot(tmp_path / "scored")
    code, text = cli(*command)
    assert code and "by another release" in text and snapshot(tmp_path / "scored") == before
    assert cli(*command, "overwrite=true")[0] == 0
    assert len(masks_in(tmp_path / "scored/masks/a")) == 1


def test_a_checkpoint_tracks_and_trains_on(cli, tmp_path):
    short = "tracker.size=64", "tracker.first_frame_steps=1", "tracker.online_steps=1", "tta=1", "end=2"
    data = "data=folder", "data.root=set", "checkpoint=best.ckpt"
    code, text = cli("infer", *data, "data.videos=a", "seeder=truth", "tracker=onavos", *short, "output=tracked")
    assert code == 0 and len(masks_in(tmp_path / "tracked/masks/a")) == 2, text
    code, text = cli("train", *data, "debug=steps", "loader.size=48", "loader.crop=48", "output=trained")
    assert code == 0 and (tmp_path / "trained/checkpoints/best.ckpt").exists(), text


def test_a_bank_seeds(cli, tmp_path):
    assert Bank.open(tmp_path / "photos.npz").category == "photos"
    words = "experiment=sps", "seeder.exemplars=photos.npz", *BANK_FEATURES, "input=bunny.mp4", "end=2", "output=found"
    code, text = cli("infer", *words)
    assert code == 0 and masks_in(tmp_path / "found/masks/bunny").any(), text
