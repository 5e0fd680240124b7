"""Multirun, launchers, several processes and W&B, through the real commands."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf

from tests.clips import RED, ROOT, masks_in, red_square, save_frames, wait_for
from tests.offline_runs import offline_runs
from vos.cli.sweep import own_gpu
from vos.config import CONF, compose
from vos.objectness.adaptation import Schedule

DATA = "data=folder", "data.root=set"


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    for name, count in (("a", 6), ("b", 3)):
        frames, masks = red_square(count)
        save_frames(tmp_path / "set/videos" / name, frames)
        save_frames(tmp_path / "set/masks" / name, np.roll(masks, count, axis=1) * np.uint8(255))


def table(folder):
    return list(csv.DictReader((folder / "sweep.csv").open()))


def test_a_failed_job_leaves_the_others_and_fails_the_command(cli, tmp_path):
    code, text = cli("infer", "-m", *RED, *DATA, "stride=1,0,2", "plot=stride", "output=out")
    assert code and "1 of 3 jobs failed" in text
    rows = table(tmp_path / "out")
    assert [(row["stride"], bool(row["J"]), bool(row["error"])) for row in rows] == [
        ("1", True, False),
        ("0", False, True),
        ("2", True, False),
    ]
    assert list(rows[0]) == ["job", "stride", "J&F", "J", "F", "error"]
    assert OmegaConf.load(tmp_path / "out/2/config.yaml").stride == 2
    assert json.loads((tmp_path / "out/2/versions.json").read_text())["torch"] in torch.__version__
    assert (tmp_path / "out/sweep.png").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "set"]


def test_optuna_finds_the_best_setting(cli, tmp_path):
    search = (
        "hparams_search=optuna",
        "hydra.sweeper.n_trials=8",
        "tracker.confidence=choice(0.2,0.9)",
        "stride=choice(0,1,2)",
    )
    cli("infer", *RED, "input=set/videos/a", *search, "export=masks", "output=out")
    assert len(table(tmp_path / "out")) == 8
    assert OmegaConf.load(tmp_path / "out/optimization_results.yaml").best_params["tracker.confidence"] == 0.9


@pytest.mark.parametrize("launcher", ["parallel", "submitit_local"])
def test_launchers(launcher, script, tmp_path):
    done = script("infer.py", "-m", *RED, *DATA, "stride=1,2", f"hydra/launcher={launcher}", "output=out")
    assert done.returncode == 0, done.stderr
    assert [float(row["J"]) for row in table(tmp_path / "out")] == pytest.approx([(1000 / 22 + 1300 / 19) / 2] * 2)


def test_parallel_jobs_take_different_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    first, second, third = (compose("infer", {}) for _ in range(3))
    with own_gpu(first, tmp_path):
        with own_gpu(second, tmp_path):
            pass
        with own_gpu(third, tmp_path):
            pass
    assert [config.trainer.devices for config in (first, second, third)] == [[0], [1], [1]]


def test_results_are_the_same_on_any_number_of_processes(script, tmp_path):
    done = script("infer.py", "-m", *RED, *DATA, "trainer.accelerator=cpu", "trainer.devices=1,2,3", "output=out")
    assert done.returncode == 0, done.stderr
    for job in "12":
        assert (tmp_path / "out" / job / "metrics.json").read_text() == (tmp_path / "out/0/metrics.json").read_text()
        assert np.array_equal(masks_in(tmp_path / "out" / job / "masks/a"), masks_in(tmp_path / "out/0/masks/a"))


def test_two_nodes_on_loopback_share_the_videos_by_their_pace_and_wait_for_each_other(tmp_path):
    for name in "cd":
        for part in ("videos", "masks"):
            shutil.copytree(tmp_path / "set" / part / "b", tmp_path / "set" / part / name)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nnodes=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    job = [ROOT / "infer.py", *RED, *DATA, "trainer.accelerator=cpu", "trainer.num_nodes=2"]
    job.append("tracker._target_=tests.clips.LaggingTracker")
    nodes = [subprocess.Popen([*launch, f"--node-rank={rank}", *job], cwd=tmp_path) for rank in range(2)]
    assert [node.wait(300) for node in nodes] == [0, 0]
    (output,) = (tmp_path / "outputs").iterdir()
    assert list(json.loads((output / "metrics.json").read_text())["videos"]) == ["a", "b", "c", "d"]
    assert sorted(path.name[0] for path in (tmp_path / "begun").iterdir()) == ["0", "0", "0", "1"]


def test_a_rank_that_dies_ends_the_job(script):
    fatal = "tracker._target_=tests.clips.DyingTracker"
    done = script("infer.py", *RED, *DATA, fatal, "trainer.accelerator=cpu", "trainer.devices=2", "output=out")
    assert done.returncode == 1
    assert "error: A worker died" in done.stderr and "Traceback" not in done.stderr


def test_ranks_end_with_a_killed_command(tmp_path):
    stuck = "tracker._target_=tests.clips.LaggingTracker", "trainer.accelerator=cpu", "trainer.devices=2"
    words = [sys.executable, ROOT / "infer.py", *RED, *DATA, *stuck, "output=out"]
    command = subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    wait_for(lambda: len(list(tmp_path.glob("begun/*"))) == 2)
    command.kill()
    command.communicate(timeout=60)  # the pipe closes only when every rank has gone
    assert command.returncode != 0


def test_wandb_records_each_job_offline_without_a_login(script, tmp_path, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    fatal = "tracker._target_=tests.clips.RedTracker,tests.clips.FailingTracker"
    done = script("infer.py", "-m", *RED, *DATA, fatal, "logger=wandb", "output=out", NETRC=os.devnull)
    assert done.returncode == 1 and "wandb sync" in done.stderr
    (good,), (crashed,), (overview,) = (offline_runs(tmp_path / "out" / job) for job in ("0", "1", "."))
    assert good.group == crashed.group == overview.group != ""
    assert (good.exit_code, crashed.exit_code) == (0, 1)
    assert good.config["tracker"]["_target_"] == "tests.clips.RedTracker"
    assert good.history["J"] == [json.loads((tmp_path / "out/0/metrics.json").read_text())["J"]]
    assert good.history["seconds/track"][0] > 0
    assert [row[0] for row in good.table("videos")["data"]] == ["a", "b"]
    name, seed, prediction, overlay = good.table("worst_videos")["data"][0]
    assert (name, set(seed["masks"]), set(prediction["masks"])) == ("a", {"seed", "truth"}, {"prediction", "truth"})
    assert overlay["_type"] == "video-file"
    assert len(overview.table("sweep")["data"]) == 2


@pytest.mark.parametrize(("ablation", "steps"), [("pretrained", (0, 0)), ("one_shot", (40, 0)), ("online", (40, 5))])
def test_an_ablation_survives_scaling_down(ablation, steps):
    scale = {"tracker": "onavos", "tracker.first_frame_steps": 40, "tracker.online_steps": 5}
    tracker = compose("infer", scale | {"ablation": ablation}).tracker
    schedule = Schedule(**{field.name: tracker[field.name] for field in fields(Schedule)})
    assert (schedule.first_frame_steps, schedule.online_steps) == steps


@pytest.mark.parametrize("recipe", sorted(path.stem for path in (CONF / "experiment").glob("*.yaml")))
def test_every_recipe_composes(recipe):
    command = "infer" if recipe.startswith(("sps", "pseudo_gt")) else "train"
    assert compose(command, {"experiment": recipe}) != compose(command, {}) or recipe == "pascal"
