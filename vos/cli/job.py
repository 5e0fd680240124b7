"""What the commands share: a job's description on disk, and its Lightning trainer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from vos.cli.ranks import is_first_rank, match_slurm, several, started_outside
from vos.cli.sweep import SWEEP_NAME
from vos.config import build, picked, plain
from vos.errors import VosError, first_line, require
from vos.files import write_json, write_text
from vos.fingerprints import revisions_in
from vos.reporting.dashboard import Dashboard, Job

PACKAGES = {"vos-framework", "torch", "torchvision", "pytorch-lightning", "hydra-core", "transformers", "timm", "numpy"}
PACKAGES |= {"opencv-python-headless", "av", "kornia", "albumentations", "faiss-cpu", "faiss-gpu", "wandb"}
PACKAGES |= {"onnxruntime"}


def describe_job(config: DictConfig, output: Path) -> None:
    """Write the resolved config and the versions of the packages and models that shape a result."""
    write_text(output / "config.yaml", OmegaConf.to_yaml(config, resolve=True))
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PACKAGES)}
    versions = {name: package.version for name, package in found.items() if package}
    parts = ["seeder", "tracker"] if "seeder" in config else ["model"] * (not config.get("checkpoint"))
    write_json(output / "versions.json", versions | revisions_in(picked(config, *parts)))


@contextmanager
def dashboard_for(command: str, config: DictConfig, output: Path, settings: str) -> Iterator[Dashboard]:
    dashboard = build(config.logger) if is_first_rank() else Dashboard()
    sweep = os.environ.get(SWEEP_NAME)
    name = HydraConfig.get().job.override_dirname if sweep and HydraConfig.initialized() else output.resolve().name
    with dashboard.run(Job(command, output, plain(config), name[:128], sweep, None if config.overwrite else settings)):
        yield dashboard


def make_trainer(config: DictConfig, output: Path, start_method: str = "spawn", **options: Any) -> Any:
    import pytorch_lightning as pl
    from pytorch_lightning.plugins.environments import LightningEnvironment
    from pytorch_lightning.utilities.exceptions import MisconfigurationException

    from vos.cli.strategy import QuietDdp
    from vos.hardware import pick_device

    settings = plain(config.trainer) | options
    settings["accelerator"] = pick_device(settings["accelerator"]).type
    started = started_outside()
    match_slurm(settings["devices"], settings["num_nodes"])
    if not started:
        require(settings["num_nodes"] == 1, "trainer.num_nodes needs torchrun or srun to start the processes.")
        settings["plugins"] = [*settings.get("plugins", []), LightningEnvironment()]
    if "strategy" not in settings and (started or several(settings["devices"])):
        settings["strategy"] = QuietDdp("popen" if started else start_method)
    try:
        return pl.Trainer(default_root_dir=output, enable_model_summary=False, **settings)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise VosError(f"A trainer setting is wrong ({first_line(error)}): see Lightning's Trainer.") from error
