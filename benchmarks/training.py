"""Pretraining, the paper's test-time schedule, and what their parts cost."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch

from benchmarks.accuracy import compare
from benchmarks.common import Bench, Rows, median_seconds, scores, table
from vos.cli import train
from vos.config import as_overrides, build, compose
from vos.files import read_json
from vos.hardware import Hardware, pick_device
from vos.objectness.dreaming import Dreamer
from vos.objectness.loss import bootstrapped_cross_entropy
from vos.objectness.network import Architecture, ObjectnessNetwork
from vos.tracking.crf import DenseCrf
from vos.training.data import Examples

CPU_SCHEDULE = {
    "tracker.size": 320,
    "tracker.first_frame_steps": 20,
    "tracker.first_frame_rate": 2e-5,
    "tracker.online_steps": 5,
    "tracker.adapt_every": 10,
    "views": 2,
}


def best(bench: Bench, run: str) -> Path:
    path = bench.work / run / "checkpoints/best.ckpt"
    if not path.exists():
        raise SystemExit(f"{path} is missing: run the table `pretraining` first.")
    return path


def _train(bench: Bench, run: str, label: str, settings: dict[str, Any]) -> dict[str, Any]:
    usage = bench.command("train.py", *as_overrides(settings | {"output": bench.fresh(run)}))
    metrics = read_json(bench.work / run / "metrics.json")
    figures = {"Foreground IoU": metrics["IoU"], "J": metrics["J"]}
    return {"Run": label, **figures, "Peak GB": usage.peak_gb}


@table
def pretraining(bench: Bench) -> Rows:
    pascal = {"experiment": "pascal_sam", "data.root": bench.data / "VOCdevkit"}
    rows = [_train(bench, "pascal", "`experiment=pascal_sam`, on VOC2007 val", pascal)]
    davis = {"experiment": "davis_sam", "data.root": bench.training_sets / "DAVIS", "checkpoint": best(bench, "pascal")}
    return [*rows, _train(bench, "davis", "Then `experiment=davis_sam`, on two held-out training videos", davis)]


def _scheduled(bench: Bench) -> dict[str, Any]:
    return bench.davis | CPU_SCHEDULE | {"checkpoint": best(bench, "davis")}


@table
def ladder(bench: Bench) -> Rows:
    settings = {"seeder": "motion", "tracker": "onavos", "stride": 10, "tracker.adapt_every": 2}
    steps = {f"`ablation={step}`": {"ablation": step} for step in ("pretrained", "one_shot", "online", "crf", "tta")}
    return compare(bench, _scheduled(bench) | settings, steps)


@table
def onavos(bench: Bench) -> Rows:
    rows = []
    for experiment, settings in (("pseudo_gt", {}), ("sps_onavos", {"seeder.exemplars": bench.banks})):
        result = bench.infer(_scheduled(bench) | settings | {"experiment": experiment})
        each = {name: video["J"] for name, video in result["videos"].items()}
        rows.append({"Experiment": f"`{experiment}`", **scores(result), **each})
    return rows


class AgainstBareLoop(pl.Callback):
    """After each of Lightning's steps, takes a bare PyTorch step on the same batch with a second network."""

    def on_train_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.step, self.ended = bare_step(ObjectnessNetwork(module.network.architecture)), 0.0
        STEP_SECONDS.clear()

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, index: int) -> None:
        began = time.perf_counter()
        self.step(batch["image"], batch["labels"])
        if index > 2:
            STEP_SECONDS.append((began - self.ended, time.perf_counter() - began))
        self.ended = time.perf_counter()


STEP_SECONDS: list[tuple[float, float]] = []


def bare_step(network: ObjectnessNetwork) -> Any:
    hardware = Hardware.on(pick_device())
    adam = torch.optim.Adam(
        network.to(hardware.device).to(memory_format=torch.channels_last).parameters(), 1e-6, fused=True
    )

    def step(images: torch.Tensor, labels: torch.Tensor) -> float:
        with hardware.autocast():
            logits = network(images.to(hardware.device).permute(0, 3, 1, 2) / 255)
        loss = bootstrapped_cross_entropy(logits, labels.to(hardware.device))
        loss.backward()
        adam.step()
        adam.zero_grad()
        return loss.item()

    return step


@table
def training_costs(bench: Bench) -> Rows:
    settings = {"experiment": "pascal_small", "data.root": bench.data / "VOCdevkit", "output": bench.fresh("steps")}
    watch = f"+callbacks.bare._target_={__name__}.AgainstBareLoop"
    config = compose("train", settings | {"trainer.max_steps": 20, "trainer.limit_val_batches": 1}, [watch])
    train.main(config, bench.work / "steps")
    ours, bare = np.median(STEP_SECONDS, axis=0)

    examples = Examples(build(config.data).split_for_training().train, None, 350, 0)
    loading = median_seconds(lambda: [examples[index, 0, index] for index in range(100)], 1) / 100
    davis = build(compose("infer", bench.davis).data)
    video = davis.videos()[0]
    frame, mask = video.frame(0), davis.truth(video, 0) > 0
    dreamer = Dreamer(frame, mask, np.random.default_rng(0))
    dream = median_seconds(lambda: [dreamer.dream() for _ in range(50)], 1) / 50
    step = bare_step(ObjectnessNetwork(Architecture("timm", "resnet18.a1_in1k")))
    image, labels = torch.tensor(frame), torch.tensor(mask)
    fed = median_seconds(lambda: step(image[None], labels[None]), 3)
    crf = median_seconds(lambda: DenseCrf()(image, 0.1 + 0.8 * labels), 5)
    rows = {
        "A step through `train.py`, with its loading": f"{1000 * ours:.0f} ms, {ours / bare:.2f} times a bare loop's",
        "The loader, for each worker": f"{1 / loading:.0f} images a second",
        "A lucid dream at 480p": f"{1000 * dream:.1f} ms, {dream / fed:.1%} of the ResNet-18 step that it feeds",
        "The CRF at 480p": f"{crf:.2f} s",
    }
    return [{"Measure": name, "Result": value} for name, value in rows.items()]
