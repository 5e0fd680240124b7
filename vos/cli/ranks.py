"""A job's processes: who starts them, and how their end is told. Nothing here needs a slow import at once."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from multiprocessing import forkserver
from pathlib import Path

from vos.errors import VosError, require
from vos.runs.lock import locked

PRELOADED = ["pytorch_lightning"]


def is_first_rank() -> bool:
    """False in the extra processes that torchrun or SLURM starts."""
    return not int(os.environ.get("RANK") or os.environ.get("SLURM_PROCID") or 0)


def holding(output: Path) -> AbstractContextManager[None]:
    """The first rank locks `output` for all of its job."""
    return locked(output) if is_first_rank() else nullcontext()


def slurm_tasks() -> int:
    """How many processes srun started. A batch script or a shell is one, however many tasks it was allotted."""
    by_hand = os.environ.get("SLURM_JOB_NAME") in {"bash", "interactive"} or "TORCHELASTIC_RUN_ID" in os.environ
    return 1 if by_hand else int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


def started_outside() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ or slurm_tasks() > 1


def match_slurm(devices: object, nodes: int) -> None:
    """Refuse a trainer that would wait for ranks that srun has not started, or leave out some that it has."""
    if (tasks := slurm_tasks()) == 1:
        return
    given = int(os.environ["SLURM_STEP_NUM_NODES"])
    even = re.fullmatch(r"(\d+)(\(x\d+\))?", os.environ["SLURM_STEP_TASKS_PER_NODE"])
    if not even:
        raise VosError("srun started unequal numbers of tasks on its nodes: give it --ntasks-per-node.")
    count = len(devices) if isinstance(devices, list) else devices
    require(
        nodes == given and count in {int(even[1]), "auto", -1},
        f"srun started {tasks} tasks: add trainer.devices={even[1]} trainer.num_nodes={given}, or start it with one.",
    )
    os.environ["SLURM_NTASKS_PER_NODE"] = even[1]  # Lightning needs it, and `srun -n` does not set it


def several(devices: object) -> bool:
    return (len(devices) if isinstance(devices, list) else devices) != 1


def prepare_ranks(devices: object) -> str:
    """Return how to start the ranks. Where they can fork from a server, it imports while this process does."""
    if sys.platform != "linux" or started_outside() or not several(devices):
        return "spawn"
    forkserver.set_forkserver_preload(PRELOADED)
    forkserver.ensure_running()
    return "forkserver"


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
