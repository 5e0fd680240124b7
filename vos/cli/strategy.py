"""How several processes work together."""

from datetime import timedelta

from pytorch_lightning.strategies import DDPStrategy

from vos.cli.launch import prepare_process


class QuietDdp(DDPStrategy):
    """Spawns a process for each device, unless torchrun or SLURM has `started` them already.

    Lightning's plain `ddp` would start them by replaying the command line, and with it the whole sweep.
    """

    def __init__(self, started: bool) -> None:
        super().__init__(
            start_method="popen" if started else "spawn",
            # Ranks segment different videos, so one may wait hours for another. A rank that dies is noticed anyway.
            timeout=timedelta(days=7),
            broadcast_buffers=False,
            find_unused_parameters=True,
        )

    def setup_distributed(self) -> None:
        prepare_process()
        super().setup_distributed()
