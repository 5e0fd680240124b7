"""`hydra/launcher=slurm`: submitit's launcher, asking for what each job needs and not what the first does."""

import copy
from collections.abc import Sequence
from itertools import groupby
from multiprocessing.pool import ThreadPool
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, read_write

from vos.config import plain

SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher.SlurmLauncher"


class Slurm(Launcher):
    """Neighbouring jobs with equal needs share a job array."""

    def __init__(self, **_: Any) -> None:
        """Its settings are read again for each job."""

    def setup(self, *, hydra_context: Any, task_function: Any, config: DictConfig) -> None:
        self.context, self.task, self.config = hydra_context, task_function, config

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        arrays = []
        for needs, group in groupby(enumerate(job_overrides, initial_job_idx), lambda job: self._needs(job[1])):
            numbers, overrides = zip(*group, strict=True)
            config = copy.deepcopy(self.config)
            with read_write(config.hydra):
                config.hydra.launcher.update(needs | {"_target_": SUBMITIT})
            arrays.append(
                (Plugins.instance().instantiate_launcher(self.context, self.task, config), overrides, numbers[0])
            )
        with ThreadPool(len(arrays)) as pool:  # whose threads, unlike an executor's, do not outlast Ctrl-C
            ends = pool.starmap(lambda launcher, overrides, first: launcher.launch(overrides, first), arrays)
        return [end for array in ends for end in array]

    def _needs(self, overrides: Sequence[str]) -> dict[str, Any]:
        launcher = self.context.config_loader.load_sweep_config(self.config, list(overrides)).hydra.launcher
        return {key: plain(launcher[key]) for key in ("nodes", "tasks_per_node", "gpus_per_node", "cpus_per_task")}
