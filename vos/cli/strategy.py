"""How several processes work together."""

import multiprocessing
import os
from datetime import timedelta
from multiprocessing.process import BaseProcess
from threading import Thread
from typing import Any

from pytorch_lightning.strategies import DDPStrategy

from vos.cli.launch import prepare_process


class QuietDdp(DDPStrategy):
    """`popen` is for ranks that torchrun or SLURM has started. Otherwise Lightning would start them by replaying the
    command line, and with it the whole sweep.

    Training must `spawn`, since only that hands PyTorch's global settings on.
    """

    def __init__(self, start_method: Any) -> None:
        super().__init__(
            start_method=start_method,
            # Ranks segment different videos, so one may wait hours for another. A rank that dies is noticed anyway.
            timeout=timedelta(days=7),
            broadcast_buffers=False,
            find_unused_parameters=True,
        )

    def setup_distributed(self) -> None:
        prepare_process()
        if command := multiprocessing.parent_process():
            Thread(target=_end_with, args=[command], daemon=True).start()
        super().setup_distributed()


def _end_with(command: BaseProcess) -> None:
    """A rank that a server forked would outlive a killed command, and write on."""
    command.join()
    os._exit(1)
