"""What the commands share: a job's description on disk, and its Lightning trainer."""

import os
from datetime import timedelta
from importlib import metadata
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from vos.config import plain
from vos.errors import VosError, first_line
from vos.files import write_json, write_text

PACKAGES = {"vos-framework", "torch", "torchvision", "pytorch-lightning", "hydra-core", "transformers", "timm", "numpy"}
PACKAGES |= {"opencv-python-headless", "av", "kornia", "albumentations", "faiss-cpu", "faiss-gpu", "wandb"}


def describe_job(config: DictConfig, output: Path) -> None:
    """Write the resolved config and the versions of the packages that shape a result."""
    write_text(output / "config.yaml", OmegaConf.to_yaml(config, resolve=True))
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PACKAGES)}
    write_json(output / "versions.json", {name: package.version for name, package in found.items() if package})


def make_trainer(config: DictConfig, output: Path, **options: Any) -> Any:
    """Several devices get a spawned process each, unless torchrun or SLURM has started them already.

    Lightning's plain `ddp` would start them by replaying the command line, and with it the whole sweep.
    """
    import pytorch_lightning as pl
    from pytorch_lightning.strategies import DDPStrategy
    from pytorch_lightning.utilities.exceptions import MisconfigurationException

    from vos.hardware import pick_device

    settings = plain(config.trainer) | options
    settings["accelerator"] = pick_device(settings["accelerator"]).type
    started = "TORCHELASTIC_RUN_ID" in os.environ or int(os.environ.get("SLURM_NTASKS", 1)) > 1
    if "strategy" not in settings and (started or settings["devices"] != 1):
        # Ranks segment different videos, so one may wait hours for another. A rank that dies is noticed anyway.
        settings["strategy"] = DDPStrategy(start_method="popen" if started else "spawn", timeout=timedelta(days=7))
    try:
        return pl.Trainer(default_root_dir=output, enable_model_summary=False, **settings)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise VosError(f"A trainer setting is wrong ({first_line(error)}): see Lightning's Trainer.") from error
