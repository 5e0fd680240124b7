"""Run folders stay true: one command at a time, no stale results, and no fault of one video costs another."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.clips import RED, ROOT, RedSeeder, RedTracker, masks_in, red_square, save_frames, wait_for
from tests.test_commands import snapshot, summary
from vos.cache import code_digest
from vos.config import CONF, compose, picked
from vos.exports.overlay import Overlay
from vos.fingerprints import revisions_in
from vos.pretrained import FILES, REVISIONS, locate
from vos.video.folder import FrameFolder

FRAMES, MASKS = red_square(4)
COMMAND = "infer", *RED, "input=batch", "output=out"


@pytest.fixture(autouse=True)
def batch(tmp_path):
    for name in "ab":
        save_frames(tmp_path / "batch" / name, FRAMES)
    return tmp_path / "batch"


class WaitingTracker(RedTracker):
    def step(self, frame):
        Path("begun").touch()
        wait_for(Path("go").exists)
        return super().step(frame)


def test_a_second_command_into_one_output_is_refused(cli, tmp_path):
    words = [sys.executable, ROOT / "infer.py", *COMMAND[1:], "tracker._target_=tests.test_runs.WaitingTracker"]
    first = subprocess.Popen(words, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)})
    try:
        wait_for((tmp_path / "begun").exists)
        for second in (
            [*COMMAND, "overwrite=true"],
            [*COMMAND, "-m", "stride=1,2"],
            ["train", "output=out"],
            ["score", "predictions=out", "output=out"],
        ):
            code, text = cli(*second)
            assert code and text.startswith("error: Another command is writing to out"), second
    finally:
        (tmp_path / "go").touch()
        assert first.wait(120) == 0
    assert np.array_equal(masks_in(tmp_path / "out/masks/b"), MASKS)
    assert cli(*COMMAND, "overwrite=true")[0] == 0


def test_a_refused_command_leaves_no_folder(cli, tmp_path):
    assert cli("infer", "input=nothing.mp4", "output=deep/down")[0]
    assert not (tmp_path / "deep").exists()


class TrackerWithModel(RedTracker):
    def __init__(self, confidence, sam):
        super().__init__(confidence)


@pytest.mark.parametrize("change", ["precision", "weights", "release", "own code"])
def test_results_are_not_reused_after_a_change_of(change, cli, tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    for file in FILES:
        (tmp_path / "model" / file).write_text("1")
    (tmp_path / "my_tracker.py").write_text("from tests.test_runs import *\nclass Mine(TrackerWithModel): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_tracker", raising=False)
    command = [*COMMAND, "tracker._target_=my_tracker.Mine", "+tracker.sam=model", "trainer.precision=32"]
    assert cli(*command)[0] == 0
    assert "a: already finished" in cli(*command)[1]
    before = snapshot(tmp_path / "out")
    if change == "precision":
        command[-1] = "trainer.precision=bf16"
    elif change == "weights":
        (tmp_path / "model/model.safetensors").write_text("2")
    elif change == "release":
        monkeypatch.setattr("vos.runs.folder.code_digest", lambda: "later")
    else:
        (tmp_path / "my_tracker.py").write_text("# edited\n" + (tmp_path / "my_tracker.py").read_text())
    code, text = cli(*command)
    assert code and ("another release" if change == "release" else "other settings or weights") in text
    assert snapshot(tmp_path / "out") == before
    code, text = cli(*command, "overwrite=true")
    assert code == 0 and "already" not in text


def test_shipped_weights_count_as_code(tmp_path):
    for name in "ab":
        (tmp_path / name / "judge").mkdir(parents=True)
        (tmp_path / name / "judge/weights.safetensors").write_text(name)
    assert code_digest(tmp_path / "a") != code_digest(tmp_path / "b")


def test_every_shipped_model_is_pinned_and_a_run_records_its_own(cli, tmp_path):
    text = "".join(path.read_text() for path in CONF.rglob("*.yaml"))
    assert {word for word in text.split() if word.startswith(("facebook/", "timm/"))} == set(REVISIONS)
    defaults = revisions_in(picked(compose("infer", {}), "seeder", "tracker"))
    assert defaults and all(locate(name).name == revision for name, revision in defaults.items())
    assert cli(*COMMAND, "tracker._target_=tests.test_runs.TrackerWithModel", "+tracker.sam=${sam}")[0] == 0
    name = compose("infer", {}).sam
    assert json.loads((tmp_path / "out/versions.json").read_text())[name] == REVISIONS[name]


def test_a_replacement_that_never_began_leaves_the_description_true(cli, tmp_path):
    assert cli(*COMMAND)[0] == 0
    before = snapshot(tmp_path / "out")
    (tmp_path / "model").mkdir()
    for file in FILES:
        (tmp_path / "model" / file).write_text("{}")
    code, text = cli(*COMMAND, "tracker=memory", "sam=model", "overwrite=true")
    assert code and "Cannot load" in text
    assert snapshot(tmp_path / "out") == before


FAULTS = [
    PermissionError(errno.EACCES, "Permission denied", "00002.png"),
    OSError(errno.ENOTSUP, "Operation not supported"),
    MemoryError(),
    ValueError("odd"),
]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: type(fault).__name__)
@pytest.mark.parametrize("where", ["_size", "_decode", "count"])
def test_no_fault_of_one_video_ends_a_batch(where, fault, cli, tmp_path, monkeypatch):
    real = getattr(FrameFolder, where)

    def failing(video, *arguments):
        if video.name == "a":
            raise fault
        return real(video, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(FrameFolder, where, failing)
        code, text = cli(*COMMAND, "export=[overlay,report]")
    assert code and "1 of 2 videos" in text
    assert [entry["status"] for entry in summary(tmp_path / "out").values()] == ["failed", "done"]
    assert cli(*COMMAND)[0] == 0
    assert np.array_equal(masks_in(tmp_path / "out/masks/a"), MASKS)


def test_a_finished_video_that_can_no_longer_be_read_keeps_its_results(cli, batch, tmp_path, monkeypatch):
    assert cli(*COMMAND)[0] == 0
    shutil.copytree(batch / "a", batch / "c")
    real = Path.open

    def guarded(path, *arguments, **options):
        if path.match("batch/a/00002.png"):
            raise FAULTS[0]
        return real(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", guarded)
        code, text = cli(*COMMAND)
    assert code and "1 of 3 videos" in text and "Permission denied" in summary(tmp_path / "out")["a"]["message"]
    assert [entry["status"] for entry in summary(tmp_path / "out").values()] == ["done"] * 3
    assert cli(*COMMAND)[0] == 0 and "message" not in summary(tmp_path / "out")["a"]


@pytest.mark.parametrize("name", ["n" * 240, "n" * 255, "é" * 127], ids=["240", "255", "254 bytes"])
def test_long_names_get_their_results(name, cli, batch, tmp_path):
    (batch / "a").rename(batch / name)
    code, text = cli(*COMMAND, "export=[overlay,coco]")
    assert code == 0, text
    (stored,) = set(summary(tmp_path / "out")) - {"b"}
    assert stored == name if len(name) == 240 else stored.startswith(name[:100])
    assert np.array_equal(masks_in(tmp_path / "out/masks" / stored), MASKS)


@pytest.mark.parametrize("resumed", [False, True])
def test_a_failed_export_costs_no_masks_no_other_export_and_no_other_video(resumed, cli, tmp_path, monkeypatch):
    assert not resumed or cli(*COMMAND, "export=masks")[0] == 0
    real = Overlay.write

    def failing(export, output, video):
        real(export, output, video)
        if video.name == "a":
            os.truncate(output / "overlays/a.mp4", 10)
            raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(Overlay, "write", failing)
        code, text = cli(*COMMAND, "export=[overlay,coco]")
    entry = summary(tmp_path / "out")["a"]
    assert code and "export=overlay failed" in text and "export=overlay failed" in entry["message"]
    assert (entry["status"], entry["frames"]) == ("done", 4)
    assert (tmp_path / "out/coco/a.json").exists() and (tmp_path / "out/overlays/b.mp4").exists()
    monkeypatch.delattr(RedTracker, "step")
    assert cli(*COMMAND, "export=[overlay,coco]")[0] == 0
    assert (tmp_path / "out/overlays/a.mp4").read_bytes() == (tmp_path / "out/overlays/b.mp4").read_bytes()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-30], lambda data: data[::-1]])
def test_a_damaged_cache_entry_is_made_again(damage, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("VOS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(RedSeeder, "costly", True, raising=False)
    assert cli(*COMMAND)[0] == 0
    (entry,) = (tmp_path / "cache").rglob("*.zip")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cli(*COMMAND, "overwrite=true")[0] == 0
    assert np.array_equal(masks_in(tmp_path / "out/masks/a"), MASKS)


def test_your_own_seeder_is_not_cached(cli):
    before = RedSeeder.calls
    assert cli(*COMMAND)[0] == 0
    assert RedSeeder.calls - before == 2  # though the two videos are the same


def test_a_record_names_its_source(cli, batch, tmp_path):
    assert cli(*COMMAND)[0] == 0
    assert json.loads((tmp_path / "out/records/a.json").read_text())["source"] == str(batch.resolve() / "a")


def test_a_cut_out_asks_for_finer_tracking_but_never_redoes_finished_masks(cli, tmp_path):
    cutout = "export=cutout", "export.cutout.videos=[]"
    for output, words, interval in (("out", (), 8), ("fine", cutout, 1), ("kept", (*cutout, "for_cutouts=null"), 8)):
        assert cli(*COMMAND[:-1], f"output={output}", *words)[0] == 0
        assert yaml.safe_load((tmp_path / output / "config.yaml").read_text())["preset"]["interval"] == interval
    for output, words in (("out", cutout), ("fine", ())):
        assert cli(*COMMAND[:-1], f"output={output}", *words)[1].count("already finished") == 2
