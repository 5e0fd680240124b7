"""A Hydra multirun: each job reports to its own folder, and the launching process makes one table of them."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from vos.cli.ranks import holding, started_outside
from vos.config import build, plain
from vos.errors import VosError, require
from vos.files import listing, read_json, write_json
from vos.reporting.dashboard import Job
from vos.reporting.tables import varying, write_csv, write_plot
from vos.reporting.terminal import numbers_of, print_table

log = logging.getLogger(__name__)
# Jobs may run in other processes or on other machines, and launchers pass the environment on.
SWEEP_NAME = "VOS_SWEEP"


class Sweep(Callback):
    """Tells the launching process that Hydra began a sweep, and where."""

    config: ClassVar[DictConfig | None] = None
    held: ClassVar[ExitStack] = ExitStack()
    """The lock on the sweep's folder, until its table is written."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        try:
            Sweep.held.enter_context(holding(Path(str(config.hydra.sweep.dir))))
        except VosError as error:
            sys.exit(f"error: {error}")  # Hydra goes on after any exception in a callback
        Sweep.config = config
        os.environ[SWEEP_NAME] = f"{Path(str(config.hydra.sweep.dir)).resolve().name}-{time.time_ns() // 10**6:x}"


def run_job(main: Callable[[DictConfig, Path], Any], config: DictConfig, describe: Callable[[Exception], str]) -> Any:
    run = HydraConfig.get()
    output = Path(run.runtime.output_dir)
    config.output = str(output).replace("${", r"\${")
    keys = [override.partition("=")[0].lstrip("+~") for override in run.overrides.task]
    keys = [key for key in keys if key != "output"]  # each job has its own, yet it is not swept
    settings = {key: run.runtime.choices.get(key) or plain(OmegaConf.select(config, key)) for key in keys}
    report = {"sweep": os.environ.get(SWEEP_NAME), "job": run.job.num, "settings": settings}
    # Beside the job's folder, which may hold an earlier sweep's results that this job refuses to replace.
    path = output.parent / "jobs" / f"{output.name}.json"
    write_json(path, report | {"error": "it was killed"})
    try:
        with holding(output), own_gpu(config, output.parent):
            result = main(config, output)
    except Exception as error:
        log.debug("", exc_info=error)
        write_json(path, report | {"error": describe(error)})
        raise VosError(describe(error)) from None
    metrics = read_json(output / "metrics.json") if (output / "metrics.json").exists() else {"result": result}
    shown = {key: value for key, value in numbers_of(metrics).items() if not key.endswith(("_recall", "_decay"))}
    write_json(path, report | {"metrics": shown})
    return result


@contextmanager
def own_gpu(config: DictConfig, folder: Path) -> Iterator[None]:
    """Give a single-device job a GPU that no other job of the sweep on this machine holds."""
    if "trainer" not in config or config.trainer.devices != 1 or config.trainer.accelerator == "cpu":
        yield
        return
    import torch

    if torch.cuda.device_count() < 2 or started_outside():
        yield
        return
    for number in cycle(range(torch.cuda.device_count())):
        lock = FileLock(folder / "jobs" / f".gpu{number}.lock")
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
            break
    try:
        config.trainer.devices = [number]
        yield
    finally:
        lock.release()


def conclude(config: DictConfig) -> None:
    """Show and store the sweep's table. Raises if any job failed."""
    folder, name = Path(str(config.hydra.sweep.dir)), os.environ.pop(SWEEP_NAME)
    files = [path for path in listing(folder / "jobs") if path.suffix == ".json"] if (folder / "jobs").is_dir() else []
    jobs = [job for job in map(read_json, files) if job["sweep"] == name]
    if not jobs:
        return
    swept = varying([job["settings"] for job in jobs])
    rows = [
        {"job": job["job"]}
        | {key: job["settings"].get(key) for key in swept}
        | job.get("metrics", {"error": job.get("error")})
        for job in jobs
    ]
    print_table([{key: str(cell) if key in swept else cell for key, cell in row.items()} for row in rows])
    failed = sum("error" in job for job in jobs)
    if failed < len(jobs) or not (folder / "sweep.csv").exists():
        write_csv(folder / "sweep.csv", rows)
        plot = folder / "sweep.png" if config.get("plot") in swept else None
        if plot:
            write_plot(plot, rows, config.plot, "J", swept)
        if "logger" in config:
            dashboard = build(config.logger)
            with dashboard.run(Job("sweep", folder, {"swept": swept}, "table", name)):
                dashboard.log_tables({"sweep": rows}, plot)
    print(f"The sweep's results are in {folder.resolve()}")
    require(not failed, f"{failed} of {len(jobs)} jobs failed: the table says why.")
