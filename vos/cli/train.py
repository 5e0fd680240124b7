"""`vos train`: train one of the networks, in one stage or a chain of them."""

import logging
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from vos.cli.job import dashboard_for, describe_job, make_trainer
from vos.cli.ranks import is_first_rank, watching_ranks
from vos.config import build, compose, picked, plain
from vos.datasets.examples import Split
from vos.errors import require, require_count, require_replaceable
from vos.files import digest, write_json
from vos.fingerprints import settings_digest
from vos.reporting.dashboard import Dashboard

log = logging.getLogger(__name__)


def main(config: DictConfig, output: Path) -> float:
    """Returns the best validation J."""
    return _chain(config, output) if config.stages else train(config, output)


def _chain(config: DictConfig, output: Path) -> float:
    """Run each stage's experiment from the best checkpoint of the one before, with the user's other settings."""
    own = ("experiment=", "data.root=", "stages.", "checkpoint=", "output=")
    typed = [override for override in HydraConfig.get().overrides.task if not override.startswith(own)]
    stages, checkpoint = {}, config.checkpoint
    for name, stage in plain(config.stages).items():
        if stage["root"]:
            settings = {"experiment": stage["experiment"], "data.root": stage["root"], "checkpoint": checkpoint}
            stages[name] = compose("train", settings | {"output": output / name}, typed)
            _split(stages[name])  # a misplaced dataset must not wait for the earlier stages to train
            checkpoint = output / name / "checkpoints" / "best.ckpt"
    require(stages, "The chain has no stages: give at least one a root.")
    return [train(stage, output / name) for name, stage in stages.items()][-1]


def _split(config: DictConfig) -> Split:
    data = build(config.data)
    require(
        hasattr(data, "split_for_training"), "This dataset has no training split: use coco, voc, davis2016 or folder."
    )
    return data.split_for_training()


def train(config: DictConfig, output: Path) -> float:
    require_count("seed", config.seed, 0)
    split = _split(config)

    import pytorch_lightning as pl

    from vos.hardware import Hardware, pick_device
    from vos.objectness.checkpoint import read_checkpoint
    from vos.training.saving import SafeCheckpointIO

    best, last = (output / "checkpoints" / name for name in ("best.ckpt", "last.ckpt"))
    shape = [config.loader.batch_size, config.loader.crop, config.loader.size, [one.image.name for one in split.train]]
    judging = config.model.kind == "judge"
    shape += [plain(config.loader)] * (config.model.kind in SMALL)
    shaping = picked(config, "data", "model", "checkpoint", "optimiser", "seed")
    if shaping["data"].get("task") == "merged":  # stored checkpoints were fingerprinted without these
        del shaping["data"]["task"], shaping["data"]["split"]
    settings = digest(settings_digest(shaping), shape)
    start = Path(str(config.checkpoint)).resolve()
    require(start not in {best.resolve(), last.resolve()}, f"This run would replace {start}: choose another output=.")
    earlier = [] if config.overwrite else [read_checkpoint(path)["vos"] for path in (best, last) if path.exists()]
    ours = not (output / "records").exists() and all(found.get("settings") == settings for found in earlier)
    require_replaceable(ours, config.overwrite, f"{output} holds a run with other settings")
    resumed = bool(earlier) and last.exists()

    pl.seed_everything(config.seed, verbose=False)
    parts = SMALL.get(config.model.kind, _objectness)
    module, data = parts(config, split, last if resumed else config.checkpoint, {"settings": settings})
    mixed = Hardware.on(pick_device(config.trainer.accelerator), config.trainer.precision).dtype.itemsize == 2
    counts = f"{len(split.train)} images, and {len(split.validation)} to validate"
    log.info(f"{'Resuming' if resumed else 'Training'} on {split.description}: {counts}.")
    with dashboard_for("train", config, output, settings) as dashboard:
        trainer = make_trainer(
            config,
            output,
            precision="bf16-mixed" if mixed else 32,
            callbacks=list(build(config.callbacks).values()),
            logger=[pl.loggers.CSVLogger(output, "logs"), *dashboard.lightning_loggers()],
            plugins=[SafeCheckpointIO()],
            use_distributed_sampler=False,
            reload_dataloaders_every_n_epochs=int(judging),  # its footage joins later
        )
        if is_first_rank():
            describe_job(config, output)
            for path in (best, last, output / "metrics.json") if config.overwrite else ():
                path.unlink(missing_ok=True)
        with watching_ranks():
            trainer.fit(module, datamodule=data, ckpt_path=last if resumed else None)
        return _conclude(best, output, dashboard) if is_first_rank() and best.exists() else 0.0


def _objectness(config: DictConfig, split: Split, start: Path | None, run: dict[str, str]) -> tuple[Any, Any]:
    """The LightningModule and its data, for a tracker's network."""
    from vos.objectness.checkpoint import load_network
    from vos.objectness.network import Architecture, ObjectnessNetwork
    from vos.training.data import ObjectnessData
    from vos.training.module import ObjectnessModule, Optimiser

    data, optimiser = (
        ObjectnessData(split, **plain(config.loader), seed=config.seed),
        Optimiser(**plain(config.optimiser)),
    )
    network = load_network(start) if start else ObjectnessNetwork(Architecture.of(plain(config.model)))
    if not (start or network.architecture.name):
        log.warning("model.weights is not set, so training starts from random weights.")
    return ObjectnessModule(network, optimiser, run), data


def _judge(config: DictConfig, split: Split, start: Path | None, run: dict[str, str]) -> tuple[Any, Any]:
    """The same for the default seeder's."""
    from vos.objectness.judge_weights import SHIPPED, Blueprint, load_judge
    from vos.training.judge.data import JudgeData, Recipe
    from vos.training.judge.module import JudgeModule

    model, optimiser = config.model, config.optimiser
    if start or model.pretrained:
        judge, blueprint = load_judge(start or SHIPPED, model.dropout)
    else:
        blueprint = Blueprint.on(model.name, plain(model.widths))
        judge = blueprint.build(model.dropout)
    loader = {key: value for key, value in plain(config.loader).items() if key not in {"crop", "workers"}}
    source = digest(plain(config.data), split.fingerprint())
    data = JudgeData(
        split, source, blueprint.trunk_for(model.name), config.trainer.precision, config.seed, Recipe(**loader)
    )
    adapting = bool(config.checkpoint or model.pretrained)
    return JudgeModule(judge, blueprint, optimiser.rate, optimiser.weight_decay, optimiser.balance, adapting, run), data


def _detail(config: DictConfig, split: Split, start: Path | None, run: dict[str, str]) -> tuple[Any, Any]:
    """The same for the network that mends the memory tracker's masks."""
    from vos.tracking.detail.refiner import DESIGN
    from vos.training.detail.data import DetailData
    from vos.training.detail.module import DetailModule

    loader, optimiser = config.loader, config.optimiser
    tracker = compose("infer", {"sam": config.model.name, "tracker.refine": False}).tracker
    source = digest(plain(config.data), split.fingerprint(), plain(tracker))
    data = DetailData(
        split, source, build(tracker), config.trainer.precision, config.seed, loader.batch_size, build(loader.patching)
    )
    network, header = _corrector(DESIGN, start, run)
    return DetailModule(network, header, optimiser.rate, optimiser.weight_decay, optimiser.missed), data


def _carry(config: DictConfig, split: Split, start: Path | None, run: dict[str, str]) -> tuple[Any, Any]:
    """The same for the one that carries them."""
    from vos.tracking.carry.carrier import DESIGN
    from vos.training.carry.data import CarryData
    from vos.training.patches import PatchModule

    loader, optimiser, source = config.loader, config.optimiser, digest(plain(config.data), split.fingerprint())
    data = CarryData(split, source, config.seed, loader.batch_size, build(loader.staging))
    return PatchModule(*_corrector(DESIGN, start, run), optimiser.rate, optimiser.weight_decay), data


def _corrector(design: Any, start: Path | None, run: dict[str, str]) -> tuple[Any, dict[str, Any]]:
    """The network, and the header of its checkpoints."""
    from vos.objectness.checkpoint import FORMAT
    from vos.tracking.corrector import Corrector, load_corrector

    return load_corrector(start, design) if start else Corrector(design), {"format": FORMAT, design.kind: {}} | run


SMALL = {"judge": _judge, "detail": _detail, "carry": _carry}
"""The networks whose weights ship with the package."""


def _conclude(best: Path, output: Path, dashboard: Dashboard) -> float:
    from vos.objectness.checkpoint import read_checkpoint
    from vos.objectness.small_weights import write_as_shipped

    stored = read_checkpoint(best)
    for kind in SMALL.keys() & stored["vos"].keys():
        write_as_shipped(best, kind)
    scores = stored["vos"]["scores"]
    write_json(output / "metrics.json", scores | {"step": stored["global_step"]})
    dashboard.log_metrics({f"best/{name}": score for name, score in scores.items()})
    dashboard.log_checkpoint(best)
    print(f"Best validation J {scores['J']:.1f}, foreground IoU {scores['IoU']:.1f}. Results are in {output.resolve()}")
    return scores["J"]
