import csv
import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from tests.clips import ROOT, masks_in, red_square, save_frames
from tests.offline_runs import offline_runs
from vos import pretrained
from vos.datasets.folder import Folder
from vos.objectness.checkpoint import description, load_network
from vos.objectness.network import Architecture, ObjectnessNetwork
from vos.pixels.geometry import iou
from vos.training.data import Examples, Keys

FRAMES, MASKS = red_square(10)
SMALL = "model=resnet18", "loader.crop=48", "loader.batch_size=3", "trainer.log_every_n_steps=1"
MINE = "data=folder", "data.root=mine", *SMALL, "optimiser.head_rate=1e-3", "output=run"


@pytest.fixture(autouse=True)
def photos(tmp_path):
    save_frames(tmp_path / "mine/images", FRAMES)
    save_frames(tmp_path / "mine/masks", MASKS * np.uint8(255))


def stored(path):
    return torch.load(path, weights_only=True)


def logged(folder, key):
    rows = (row for path in sorted(folder.glob("logs/*/metrics.csv")) for row in csv.DictReader(path.open()))
    return [float(row[key]) for row in rows if row.get(key)]


def test_a_checkpoint_learns_and_is_all_that_inference_needs(cli, tmp_path, monkeypatch):
    quick = "optimiser.rate=1e-4", "optimiser.bootstrap_epochs=99", "loader.size=96", "loader.crop=96"
    code, text = cli("train", *MINE, *quick, "trainer.max_epochs=8", "trainer.check_val_every_n_epoch=3")
    assert code == 0, text
    scores = logged(tmp_path / "run", "val/J")
    assert len(scores) == 3
    assert json.loads((tmp_path / "run/metrics.json").read_text())["J"] == pytest.approx(max(scores), abs=1e-3)
    assert max(scores) > 50
    before, after = (
        ObjectnessNetwork(Architecture("timm", "resnet18.a1_in1k")),
        load_network(tmp_path / "run/checkpoints/last.ckpt"),
    )
    assert torch.equal(before.backbone.trunk.bn1.running_mean, after.backbone.trunk.bn1.running_mean)
    assert not torch.equal(before.backbone.trunk.bn1.weight, after.backbone.trunk.bn1.weight)
    monkeypatch.delattr(pretrained, "locate")
    seed = (
        "input=mine/images",
        "seeder=mask",
        "seeder.path=mine/masks/00000.png",
        "checkpoint=run/checkpoints/best.ckpt",
    )
    scale = (
        "tracker.size=96",
        "tracker.first_frame_steps=6",
        "tracker.online_steps=2",
        "tracker.first_frame_rate=1e-4",
        "tta=2",
    )
    code, text = cli("infer", *seed, "tracker=onavos", *scale, "end=4", "output=out")
    assert code == 0 and ("will take about" in text or torch.cuda.is_available())
    assert iou(masks_in(tmp_path / "out/masks/images") > 0, MASKS[:4]) > 0.6


def test_a_killed_run_resumes_its_step_optimiser_best_score_and_dashboard(script, tmp_path):
    words = [*MINE, "logger=wandb", "logger.offline=true", "logger.checkpoints=true"]
    process = subprocess.Popen([sys.executable, ROOT / "train.py", *words, "trainer.max_epochs=999"], cwd=tmp_path)
    while not (tmp_path / "run/checkpoints/last.ckpt").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.wait()
    first = stored(tmp_path / "run/checkpoints/last.ckpt")
    (key,) = (key for key in first["callbacks"] if "val/J" in key)
    first["callbacks"][key] |= {"best_model_score": torch.tensor(99.0), "kth_value": torch.tensor(99.0)}
    first["callbacks"][key]["best_k_models"] = dict.fromkeys(
        first["callbacks"][key]["best_k_models"], torch.tensor(99.0)
    )
    torch.save(first, tmp_path / "run/checkpoints/last.ckpt")
    best = (tmp_path / "run/checkpoints/best.ckpt").read_bytes()
    done = script("train.py", *words, f"trainer.max_epochs={first['epoch'] + 3}")
    assert done.returncode == 0 and "Resuming" in done.stderr, done.stderr
    last = stored(tmp_path / "run/checkpoints/last.ckpt")
    assert last["global_step"] == last["optimizer_states"][0]["state"][0]["step"] == first["global_step"] + 6
    assert (tmp_path / "run/checkpoints/best.ckpt").read_bytes() == best
    resumed = offline_runs(tmp_path / "run")[-1]
    assert len({path.name.rsplit("-", 1)[1] for path in (tmp_path / "run/wandb").glob("offline-run-*")}) == 1
    assert len(resumed.history["train/loss"]) == 6 and "best.ckpt" in resumed.artifacts


@pytest.mark.parametrize("stop", [2, 3, 4])
def test_a_run_that_resumes_within_an_epoch_sees_what_an_unbroken_one_sees(stop, cli, monkeypatch):
    seen, load = [], Examples.__getitem__

    def watched(examples, key):
        if examples.augment:
            if len(seen) == 3 * stop and dying:
                raise KeyboardInterrupt
            seen.append(key)
        return load(examples, key)

    monkeypatch.setattr(Examples, "__getitem__", watched)
    words, dying = [*MINE, "trainer.max_epochs=2", "callbacks.last_within_long_epochs.every_n_train_steps=1"], True
    assert cli("train", *words)[0] == 130
    dying = False
    code, text = cli("train", *words)
    assert code == 0 and "Resuming" in text, text
    assert seen == [key for epoch in (0, 1) for key in Keys(9, 0, 1, 0, epoch)]


def test_faults_leave_the_last_good_checkpoint(cli, tmp_path):
    assert cli("train", *MINE, "trainer.max_steps=2", "trainer.accumulate_grad_batches=2")[0] == 0
    good = {path: path.read_bytes() for path in (tmp_path / "run/checkpoints").iterdir()}
    assert sorted(path.name for path in good) == ["best.ckpt", "last.ckpt"]
    assert "other settings" in cli("train", *MINE, "optimiser.rate=1")[1]
    code, text = cli("train", *MINE, "optimiser.rate=1e30", "output=wild", "trainer.max_epochs=2")
    assert code and "diverged" in text
    save_frames(tmp_path / "mine/masks", [np.ones((5, 5), np.uint8)])
    code, text = cli("train", *MINE, "loader.workers=1")
    assert code and "00000.png is 5x5 but" in text and "Traceback" not in text
    assert {path: path.read_bytes() for path in (tmp_path / "run/checkpoints").iterdir()} == good


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["experiment=pascal", "data.root=mine"], "SegmentationClass/"),
        (["experiment=coco", "data.root=mine"], "annotations/instances_"),
        (["experiment=davis", "data.root=mine", "checkpoint=null"], "JPEGImages/480p"),
        (["experiment=pascal"], "data.root is required"),
        ([*MINE, "checkpoint=foreign.ckpt"], "not written by train.py"),
        ([*MINE, "checkpoint=future.ckpt"], "newer release"),
        ([*MINE, "checkpoint=mine/images/00000.png"], "is damaged"),
    ],
)
def test_bad_input(settings, cause, cli, tmp_path):
    torch.save({"weights": torch.ones(1)}, tmp_path / "foreign.ckpt")
    torch.save({"vos": {"format": 99}, "state_dict": {}}, tmp_path / "future.ckpt")
    code, text = cli("train", *settings)
    assert code and cause in text and len(text.splitlines()) == 1


def test_augmentations_differ_everywhere_and_repeat_under_one_seed(tmp_path):
    same = Folder(tmp_path / "mine").split_for_training().train[:1] * 8

    def drawn(rank, epoch, workers, seed=0):
        loader = DataLoader(Examples(same, None, 40, seed), sampler=Keys(8, rank, 2, seed, epoch), num_workers=workers)
        return [batch["image"].numpy().tobytes() for batch in loader]

    runs = [drawn(0, 0, 2), drawn(1, 0, 0), drawn(0, 1, 0), drawn(0, 0, 0, seed=1)]
    assert len({image for run in runs for image in run}) == 16
    assert runs[0] == drawn(0, 0, 0)


def test_two_processes_train_in_a_sweep_and_count_each_validation_image_once(script, tmp_path):
    still = (
        "optimiser.rate=0",
        "optimiser.head_rate=0",
        "trainer.max_epochs=1",
        "trainer.accelerator=cpu",
        "trainer.precision=32",
    )
    done = script("train.py", "-m", *MINE, *still, "trainer.devices=1,2", "logger=wandb", "logger.offline=true")
    assert done.returncode == 0, done.stderr
    one, two = (json.loads((tmp_path / f"run/{job}/metrics.json").read_text()) for job in "01")
    assert (one["step"], two["step"]) == (3, 2)
    assert two["J"] == pytest.approx(one["J"], abs=0.01)
    assert len(offline_runs(tmp_path / "run/1")[0].history["train/loss"]) == 2


@pytest.mark.parametrize(
    ("kind", "name", "frozen"),
    [
        ("sam", "facebook/sam2.1-hiera-tiny", True),
        ("dinov2", "facebook/dinov2-small", False),
        ("timm", "vgg16.tv_in1k", False),
    ],
)
def test_any_backbone_is_rebuilt_from_its_checkpoint(kind, name, frozen, tmp_path, monkeypatch):
    network, images = ObjectnessNetwork(Architecture(kind, name, frozen)), torch.rand(1, 3, 70, 90)
    torch.save({"vos": description(network), "state_dict": network.state_dict()}, tmp_path / "a.ckpt")
    monkeypatch.delattr(pretrained, "locate")
    logits = network(images)
    assert logits.shape == (1, 2, 9, 12)
    assert torch.allclose(load_network(tmp_path / "a.ckpt")(images), logits, atol=1e-5)
    logits.sum().backward()
    assert any(weight.grad is not None for weight in network.backbone.parameters()) != frozen


def test_the_wider_resnet_trains_and_adapts(cli, tmp_path):
    assert cli("train", *MINE, "model=wrn38", "trainer.max_steps=1", "~callbacks.last")[0] == 0
    seed = (
        "input=mine/images",
        "seeder=mask",
        "seeder.path=mine/masks/00000.png",
        "checkpoint=run/checkpoints/best.ckpt",
    )
    scale = "tracker.size=32", "tracker.first_frame_steps=2", "tracker.online_steps=1", "tta=1", "end=2"
    assert cli("infer", *seed, "tracker=onavos", *scale, "output=out")[0] == 0
    assert masks_in(tmp_path / "out/masks/images").shape == (2, 48, 64)
    os.unlink(tmp_path / "run/checkpoints/best.ckpt")  # noqa: PTH108


def test_the_chain_from_coco_to_sps_onavos(cli, data, tmp_path):
    quick = "model=resnet18", "debug=steps", "loader.size=96", "loader.crop=96", "loader.batch_size=2"
    code, text = cli("train", "experiment=chain", f"data.root={data}", *quick, "output=chain")
    assert code == 0, text
    pascal, davis = (
        stored(tmp_path / f"chain/{stage}/checkpoints/best.ckpt")["state_dict"] for stage in ("pascal", "davis")
    )
    assert 0 < (pascal["network.head.2.weight"] - davis["network.head.2.weight"]).abs().max() < 1e-5
    (tmp_path / "cars").mkdir()
    labels = (data / "VOCdevkit/VOC2007/ImageSets/Main/car_trainval.txt").read_text().splitlines()
    for stem in [line.split()[0] for line in labels if line.endswith(" 1")][:10]:
        (tmp_path / f"cars/{stem}.jpg").symlink_to(data / f"VOCdevkit/VOC2007/JPEGImages/{stem}.jpg")
    video = (
        "data=davis2016",
        f"data.root={data / 'DAVIS'}",
        "data.videos=[car-shadow]",
        "end=3",
        "seeder.exemplars=cars",
    )
    scale = (
        "tracker.size=120",
        "tracker.first_frame_steps=40",
        "tracker.first_frame_rate=1e-4",
        "tracker.online_steps=2",
        "tta=2",
    )
    code, text = cli(
        "infer", "experiment=sps_onavos", *video, *scale, "checkpoint=chain/davis/checkpoints/best.ckpt", "output=out"
    )
    assert code == 0, text
    assert json.loads((tmp_path / "out/metrics.json").read_text())["J"] > 50
