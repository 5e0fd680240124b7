"""The LightningModule that shares a pipeline's videos among processes and devices."""

import signal
import threading
from uuid import uuid4

import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from vos.runs.pipeline import Pipeline
from vos.video.base import longest_first


class SharedPipeline(pl.LightningModule):
    """Each prediction step is one video."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline, self.videos = pipeline, pipeline.videos

    def predict_dataloader(self) -> DataLoader:
        """Every rank is offered every video."""
        if self.trainer.world_size > 1:
            self.videos = longest_first(self.videos)
        return DataLoader(range(len(self.videos)), batch_size=None)  # type: ignore[arg-type]

    def on_predict_start(self) -> None:
        folder = self.pipeline.folder
        self.pipeline.start(self.device, self.trainer.is_global_zero)
        # Ranks may share one store over several jobs, and each has its own time in the default output's name.
        self.job, folder.path = self.trainer.strategy.broadcast((uuid4().hex, folder.path))
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Lightning defers it, but only heeds it while fitting

    def on_predict_end(self) -> None:
        self.trainer.strategy.barrier()  # the first rank sums up everyone's records

    def predict_step(self, position: int) -> None:
        if self._claim(position):
            self.pipeline.process(self.videos[position])

    def _claim(self, position: int) -> bool:
        """The first rank that is free takes a video: what it costs depends on its motion, and is not known before."""
        ranks = torch.distributed.group.WORLD if self.trainer.world_size > 1 else None
        return ranks is None or ranks.get_group_store().add(f"{self.job}/{position}", 1) == 1
