"""Multirun, launchers, several processes and W&B, through the real commands."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
import torch
import wandb
from omegaconf import OmegaConf

from tests.clips import RED, ROOT, RedTracker, masks_in, red_square, save_frames, wait_for
from tests.offline_runs import offline_runs
from vos.cli.sweep import own_gpu
from vos.config import CONF, compose
from vos.objectness.adaptation import Schedule
from vos.reporting.weights_and_biases import logged_in

DATA = "data=folder", "data.root=set"


@pytest.fixture(autouse=True)
def dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("WANDB_X_DISABLE_STATS", "true")  # its monitor looks into the machine and its cloud
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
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
    assert list(rows[0]) == ["job", "stride", "J&F", "J", "F", "F-measure", "error"]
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


SEARCH = (
    "infer",
    *RED,
    "input=set/videos/b",
    "export=masks",
    "hparams_search=optuna",
    "tracker.confidence=interval(0,1)",
)


def tried(folder):
    return [row["tracker.confidence"] for row in table(folder)]


def test_a_search_that_is_stopped_goes_on_as_if_it_had_not_been(cli, tmp_path, monkeypatch):
    assert cli(*SEARCH, "hydra.sweeper.n_trials=3", "output=whole")[0] == 0
    step, handler = RedTracker.step, signal.getsignal(signal.SIGINT)

    def stopping(tracker, frame):
        if (tmp_path / "out/1").exists():
            raise KeyboardInterrupt
        return step(tracker, frame)

    with monkeypatch.context() as patch:
        patch.setattr(RedTracker, "step", stopping)
        assert cli(*SEARCH, "hydra.sweeper.n_trials=3", "output=out")[0] == 130
    signal.signal(signal.SIGINT, handler)
    assert cli(*SEARCH, "hydra.sweeper.n_trials=3", "output=out")[0] == 0
    assert tried(tmp_path / "out") == tried(tmp_path / "whole") and len(set(tried(tmp_path / "out"))) == 3
    code, text = cli(*SEARCH, "stride=2", "output=out")
    assert code and "searched with other settings" in text


def test_commands_share_a_stored_study(cli, tmp_path):
    for output, total in (("first", 2), ("second", 4)):
        code, text = cli(
            *SEARCH, "hydra.sweeper.storage=sqlite:///s.db", f"hydra.sweeper.n_trials={total}", f"output={output}"
        )
        assert code == 0, text
    both = [float(value) for output in ("first", "second") for value in tried(tmp_path / output)]
    assert len(set(both)) == len(both) == 4
    assert OmegaConf.load(tmp_path / "second/optimization_results.yaml").best_params["tracker.confidence"] == max(both)


def test_each_job_asks_slurm_for_its_own_devices(cli, monkeypatch):
    asked = []

    class Executor:
        def __init__(self, **_):
            pass

        def update_parameters(self, gpus_per_node, tasks_per_node, **_):
            self.needs = gpus_per_node, tasks_per_node

        def map_array(self, job, overrides, folders, numbers, *_):
            asked.append((numbers, *self.needs))
            return []

    monkeypatch.setattr("submitit.AutoExecutor", Executor)
    monkeypatch.setenv("PATH", "")  # so that no real sbatch can be found
    code, text = cli("infer", "-m", *RED, *DATA, "trainer.devices=1,4", "stride=1,2", "hydra/launcher=slurm")
    assert code == 0 and sorted(asked) == [((0, 1), 1, 1), ((2, 3), 4, 4)], text


ALLOTTED = {"SLURM_JOB_ID": "7", "SLURM_JOB_NAME": "job", "SLURM_NTASKS": "8", "SLURM_PROCID": "0", "SLURM_NNODES": "1"}


@pytest.mark.parametrize("more", [{}, {"SLURM_NTASKS_PER_NODE": "8"}], ids=["-n", "--ntasks-per-node"])
def test_a_batch_script_without_srun_is_one_process(more, cli, monkeypatch):
    for name, value in (ALLOTTED | more).items():
        monkeypatch.setenv(name, value)
    code, text = cli("infer", *RED, *DATA, "export=masks")
    assert code == 0, text


def test_tasks_that_the_trainer_does_not_expect_are_refused(cli, monkeypatch):
    step = {"SLURM_STEP_NUM_TASKS": "8", "SLURM_STEP_NUM_NODES": "2", "SLURM_STEP_TASKS_PER_NODE": "4(x2)"}
    for name, value in (ALLOTTED | step).items():
        monkeypatch.setenv(name, value)
    code, text = cli("infer", *RED, *DATA)
    assert code and "add trainer.devices=4 trainer.num_nodes=2" in text


@pytest.mark.parametrize("launcher", ["parallel", "submitit_local"])
def test_launchers(launcher, script, tmp_path):
    done = script("infer.py", "-m", *RED, *DATA, "stride=1,2", f"hydra/launcher={launcher}", "output=out")
    assert done.returncode == 0, done.stderr
    assert [float(row["J"]) for row in table(tmp_path / "out")] == pytest.approx([(1000 / 22 + 1300 / 19) / 2] * 2)


def test_parallel_jobs_take_different_gpus(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("SLURM_JOB_ID", "7")  # one allocation holds both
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
    assert good.resumes
    assert (good.exit_code, crashed.exit_code) == (0, 1)
    assert good.config["tracker"]["_target_"] == "tests.clips.RedTracker"
    assert good.history["J"] == [json.loads((tmp_path / "out/0/metrics.json").read_text())["J"]]
    assert good.history["seconds/track"][0] > 0
    assert [row[0] for row in good.table("videos")["data"]] == ["a", "b"]
    name, seed, prediction, overlay = good.table("worst_videos")["data"][0]
    assert (name, set(seed["masks"]), set(prediction["masks"])) == ("a", {"seed", "truth"}, {"prediction", "truth"})
    assert overlay["_type"] == "video-file"
    assert len(overview.table("sweep")["data"]) == 2


def test_a_login_to_your_own_wandb_server_counts(tmp_path, monkeypatch):
    for name in ("WANDB_API_KEY", "WANDB_BASE_URL", "WANDB_IDENTITY_TOKEN_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", "offline")
    (tmp_path / "netrc").write_text(f"machine 127.0.0.1:8080\n  login user\n  password local-{'0' * 40}\n")
    assert not logged_in()
    wandb.teardown()
    (tmp_path / "settings").write_text("[default]\nbase_url = http://127.0.0.1:8080\n")
    assert logged_in()
    wandb.teardown()


def test_wandb_gets_the_dips_of_a_curve_that_is_too_long_for_its_tables(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(wandb.Table, "MAX_ROWS", 4)
    try:
        assert (
            cli("infer", *RED, *DATA, "tracker.confidence=0.5", "logger=wandb", "logger.offline=true", "output=out")[0]
            == 0
        )
    finally:
        wandb.teardown()
    rows = offline_runs(tmp_path / "out")[0].table("confidence_table")["data"]
    assert sorted(rows) == [[1, "a", 0.5], [1, "b", 0.5], [2, "b", 0.5], [3, "a", 0.5]]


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
