"""`vos train`: pretrain the objectness network, in one stage or a chain of them."""

import logging
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from vos.cli.job import dashboard_for, describe_job, make_trainer
from vos.cli.ranks import is_first_rank, watching_ranks
from vos.config import build, compose, fingerprint, plain
from vos.datasets.examples import Split
from vos.errors import require, require_count, require_replaceable
from vos.files import digest, write_json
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
    from vos.objectness.checkpoint import load_network, read_checkpoint
    from vos.objectness.network import Architecture, ObjectnessNetwork
    from vos.training.data import ObjectnessData
    from vos.training.module import ObjectnessModule, Optimiser
    from vos.training.saving import SafeCheckpointIO

    best, last = (output / "checkpoints" / name for name in ("best.ckpt", "last.ckpt"))
    shape = [config.loader.batch_size, config.loader.crop, config.loader.size, [one.image.name for one in split.train]]
    settings = digest(fingerprint(config, "data", "model", "checkpoint", "optimiser", "seed"), shape)
    start = Path(str(config.checkpoint)).resolve()
    require(start not in {best.resolve(), last.resolve()}, f"This run would replace {start}: choose another output=.")
    earlier = [] if config.overwrite else [read_checkpoint(path)["vos"] for path in (best, last) if path.exists()]
    ours = not (output / "records").exists() and all(found.get("settings") == settings for found in earlier)
    require_replaceable(ours, config.overwrite, f"{output} holds a run with other settings")
    resumed = bool(earlier) and last.exists()

    pl.seed_everything(config.seed, verbose=False)
    data = ObjectnessData(split, **plain(config.loader), seed=config.seed)
    optimiser = Optimiser(**plain(config.optimiser))
    if resumed or config.checkpoint:
        network = load_network(last if resumed else config.checkpoint)
    else:
        network = ObjectnessNetwork(Architecture.of(plain(config.model)))
        if not network.architecture.name:
            log.warning("model.weights is not set, so training starts from random weights.")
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
        )
        if is_first_rank():
            describe_job(config, output)
            for path in (best, last, output / "metrics.json") if config.overwrite else ():
                path.unlink(missing_ok=True)
        module = ObjectnessModule(network, optimiser, {"settings": settings})
        with watching_ranks():
            trainer.fit(module, datamodule=data, ckpt_path=last if resumed else None)
        return _conclude(best, output, dashboard) if is_first_rank() and best.exists() else 0.0


def _conclude(best: Path, output: Path, dashboard: Dashboard) -> float:
    from vos.objectness.checkpoint import read_checkpoint

    stored = read_checkpoint(best)
    scores = stored["vos"]["scores"]
    write_json(output / "metrics.json", scores | {"step": stored["global_step"]})
    dashboard.log_metrics({f"best/{name}": score for name, score in scores.items()})
    dashboard.log_checkpoint(best)
    print(f"Best validation J {scores['J']:.1f}, foreground IoU {scores['IoU']:.1f}. Results are in {output.resolve()}")
    return scores["J"]
