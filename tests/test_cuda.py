"""The CUDA paths, against the CPU's. The weights are random, so these say nothing about the masks' quality."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.clips import ROOT, masks_in, red_square, save_frames, texture
from tests.untrained import save_untrained
from vos.engines import replay
from vos.hardware import Hardware
from vos.sam.memory import Recall
from vos.sam.model import Sam, box_prompts
from vos.tracking.crf import DenseCrf

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
GPU, CPU = torch.device("cuda"), torch.device("cpu")
FRAMES, MASKS = red_square(12, (96, 128))
SMALL = "data=folder", "data.root=set", "loader.size=64", "loader.crop=64", "debug=steps"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return save_untrained(tmp_path_factory.mktemp("models"))


@pytest.fixture(autouse=True)
def dataset(tmp_path):
    save_frames(tmp_path / "set/videos/a", FRAMES)
    save_frames(tmp_path / "set/masks/a", MASKS * np.uint8(255))


def recall_on(models, device, precision):
    return Recall(Sam(str(models["sam"]), Hardware.on(device, precision)))


def passes(recall, side=128, seed=0):
    """What each network gives over a short track, in which every shape comes often enough to be recorded."""
    sam, mask = recall.sam, np.pad(np.ones((side // 2,) * 2, np.float32), side // 4)
    first = recall.seed(sam.encode(texture((side, side), seed)), mask)
    latest, found = first, []
    for step in range(6):
        encoding = sam.encode(texture((side, side), seed + step))
        reading = recall.read(encoding, [(0, first), (1, latest)], [latest.pointer])
        firm = torch.from_numpy(10 * mask[::4, ::4] - 5).to(reading.logits)  # its own logits are rounding noise
        latest = recall.remember(encoding, replace(reading, logits=firm))
        boxed = sam.decode(encoding, *box_prompts(np.array([[0.1, 0.2, 0.5, 0.6 + step / 20]])))
        found += [encoding.embedding, reading.logits, latest.tokens, boxed.logits]
    return [tensor.float().cpu() for tensor in found]


def worst_error(found, expected):
    return max(float((ours - true).norm() / true.norm()) for ours, true in zip(found, expected, strict=True))


@pytest.mark.parametrize(("precision", "tolerance"), [(32, 0.005), ("bf16", 0.05)])
def test_sam_gives_what_it_gives_on_a_cpu(precision, tolerance, models):
    assert worst_error(passes(recall_on(models, GPU, precision)), passes(recall_on(models, CPU, 32))) < tolerance


def test_graphs_change_nothing_at_any_size_or_from_several_threads(models, monkeypatch):
    recall, jobs = recall_on(models, GPU, "bf16"), [(side, seed) for seed in (0, 9) for side in range(64, 256, 32)]
    with monkeypatch.context() as patch:
        patch.setattr(replay, "PLAIN_CALLS", 10**9)
        plain = [passes(recall, *job) for job in jobs]
    with ThreadPoolExecutor(3) as pool:
        replayed = list(pool.map(lambda job: passes(recall, *job), jobs))
    assert (
        len(recall.sam.run._recordings) == 5 * 6
    )  # at six sizes: three passes, and the decoder with and without a box
    assert max(map(worst_error, replayed, plain)) == 0


def test_the_crf_gives_what_it_gives_on_a_cpu():
    frame, unary = torch.tensor(FRAMES[0]), 0.3 + 0.4 * torch.tensor(np.roll(MASKS[0], 2, axis=1))
    assert torch.allclose(DenseCrf()(frame.to(GPU), unary.to(GPU)).cpu(), DenseCrf()(frame, unary), atol=0.01)


SETTINGS = [
    "seeder.detector.name={detr}",
    "seeder=truth crf=true tta=2",
    "seeder=prompt seeder.box=[4,16,20,32] trainer.precision=32",
    "seeder=motion seeder.instances.detector.name={detr} tracker=objectness",
    "seeder=truth tracker=objectness model=dinov2 model.name={dinov2}",
    "seeder=sps seeder.detector.name={detr} {bank}",
    "experiment=sps {bank}",
]
BANK = "seeder.exemplars=set/videos/a exemplars.features.name={dinov2} exemplars.classifier.name={resnet18}"
BANK += " exemplars.salient.detector.name={detr}"


@pytest.mark.parametrize("settings", SETTINGS)
def test_each_method_runs_on_the_gpu_and_repeats(settings, models, cli, tmp_path):
    words = settings.replace("{bank}", BANK).format(**models).split()
    common = "data=folder", "data.root=set", f"sam={models['sam']}", "cache=false", "export=masks"
    for output in ("first", "second"):
        torch.cuda.reset_peak_memory_stats()
        code, text = cli("infer", *common, *words, f"output={output}")
        assert code == 0, text
        assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    first, second = (masks_in(tmp_path / output / "masks/a") for output in ("first", "second"))
    assert first.shape == MASKS.shape and (first == second).mean() > 0.999


def test_a_network_learns_on_the_gpu_and_its_checkpoint_serves_both_devices(models, cli, tmp_path):
    code, text = cli("train", *SMALL, "model=resnet18", f"model.name={models['resnet18']}", "output=run")
    assert code == 0, text
    onavos = "tracker=onavos", "checkpoint=run/checkpoints/best.ckpt", "tracker.size=96", "tracker.dreams=false"
    schedule = "tracker.first_frame_rate=1e-3", "tracker.online_steps=2", "tta=2", "crf=false", "end=3"
    for device in ("cuda", "cpu"):
        words = *SMALL[:2], "seeder=truth", *onavos, *schedule, f"trainer.accelerator={device}", f"output={device}"
        code, text = cli("infer", *words)
        assert code == 0, text
        assert json.loads((tmp_path / device / "metrics.json").read_text())["J"] > 60


def test_a_forked_rank_segments_quietly_and_looks_at_every_frame(models, script, tmp_path):
    job = *SMALL[:2], "seeder=truth", f"sam={models['sam']}"
    done = script("infer.py", *job, "output=a")
    assert done.returncode == 0 and len(done.stderr.splitlines()) == 1, done.stderr
    done = script("infer.py", *job, "trainer.devices=auto", "tracker.interval=1", "output=b")
    assert done.returncode == 0, done.stderr
    assert np.array_equal(masks_in(tmp_path / "a/masks/a"), masks_in(tmp_path / "b/masks/a"))


def test_training_through_nccl(models, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    job = [ROOT / "train.py", *SMALL, "model=resnet18", f"model.name={models['resnet18']}", "output=run"]
    done = subprocess.run([*torchrun, *job], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "run/metrics.json").read_text())["step"] == 2
