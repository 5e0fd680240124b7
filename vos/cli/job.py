"""What the commands share: a job's description on disk, and its Lightning trainer."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from vos.cli.sweep import SWEEP_NAME
from vos.config import build, plain
from vos.errors import VosError, first_line, require
from vos.files import write_json, write_text
from vos.reporting.dashboard import Dashboard, Job

PACKAGES = {"vos-framework", "torch", "torchvision", "pytorch-lightning", "hydra-core", "transformers", "timm", "numpy"}
PACKAGES |= {"opencv-python-headless", "av", "kornia", "albumentations", "faiss-cpu", "faiss-gpu", "wandb"}


def describe_job(config: DictConfig, output: Path) -> None:
    """Write the resolved config and the versions of the packages that shape a result."""
    write_text(output / "config.yaml", OmegaConf.to_yaml(config, resolve=True))
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PACKAGES)}
    write_json(output / "versions.json", {name: package.version for name, package in found.items() if package})


def is_first_rank() -> bool:
    """False in the extra processes that torchrun or SLURM starts."""
    return not int(os.environ.get("RANK") or os.environ.get("SLURM_PROCID") or 0)


@contextmanager
def dashboard_for(command: str, config: DictConfig, output: Path, settings: str) -> Iterator[Dashboard]:
    dashboard = build(config.logger) if is_first_rank() else Dashboard()
    sweep = os.environ.get(SWEEP_NAME)
    name = HydraConfig.get().job.override_dirname if sweep and HydraConfig.initialized() else output.resolve().name
    with dashboard.run(Job(command, output, plain(config), name[:128], sweep, None if config.overwrite else settings)):
        yield dashboard


def make_trainer(config: DictConfig, output: Path, **options: Any) -> Any:
    import pytorch_lightning as pl
    from pytorch_lightning.plugins.environments import LightningEnvironment
    from pytorch_lightning.utilities.exceptions import MisconfigurationException

    from vos.cli.strategy import QuietDdp
    from vos.hardware import pick_device

    settings = plain(config.trainer) | options
    settings["accelerator"] = pick_device(settings["accelerator"]).type
    started = "TORCHELASTIC_RUN_ID" in os.environ or int(os.environ.get("SLURM_NTASKS", 1)) > 1
    if not started:
        require(settings["num_nodes"] == 1, "trainer.num_nodes needs torchrun or SLURM to start the processes.")
        settings["plugins"] = [*settings.get("plugins", []), LightningEnvironment()]
    devices = settings["devices"]
    if "strategy" not in settings and (started or (len(devices) if isinstance(devices, list) else devices) != 1):
        settings["strategy"] = QuietDdp(started)
    try:
        return pl.Trainer(default_root_dir=output, enable_model_summary=False, **settings)
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise VosError(f"A trainer setting is wrong ({first_line(error)}): see Lightning's Trainer.") from error


@contextmanager
def watching_ranks() -> Iterator[None]:
    """Report a spawned rank's end in one line, and leave the environment as the next job expects it."""
    from torch.multiprocessing.spawn import ProcessExitedException, ProcessRaisedException

    before = dict(os.environ)
    try:
        yield
    except ProcessRaisedException as error:
        logging.getLogger("vos").debug("", exc_info=error)
        raise VosError(re.sub(r"^vos\.errors\.\w+: ", "", str(error).strip().splitlines()[-1])) from error
    except ProcessExitedException as error:
        raise VosError(f"A worker died ({error}): if memory ran out, lower trainer.devices.") from error
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):  # Lightning turns Ctrl-C into a silent exit
            raise KeyboardInterrupt from None
        raise
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
