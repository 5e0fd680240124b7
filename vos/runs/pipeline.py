"""The LightningModule that runs a seeder and a tracker over videos."""

import logging
import signal
import threading
from dataclasses import asdict
from uuid import uuid4

import cv2
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from vos.datasets.base import Benchmark
from vos.hardware import Hardware
from vos.pixels.prediction import Identity
from vos.progress import progress
from vos.runs.exporting import export_and_score
from vos.runs.faults import fault_of_one
from vos.runs.folder import RunFolder
from vos.runs.record import DONE, INCOMPLETE, NO_OBJECT, Record
from vos.runs.segmenter import Segmenter
from vos.runs.writer import MaskWriter
from vos.seeding.base import Seed
from vos.timing import stage, timing
from vos.video.base import Video, longest_first

log = logging.getLogger(__name__)


class Pipeline(pl.LightningModule):
    """Each prediction step takes one video from its source to its masks, exports, scores and record."""

    def __init__(
        self,
        segmenter: Segmenter,
        videos: list[Video],
        folder: RunFolder,
        benchmark: Benchmark | None,
        precision: str,
    ) -> None:
        super().__init__()
        self.segmenter, self.videos, self.folder, self.benchmark = segmenter, videos, folder, benchmark
        self.requested_precision = precision

    def predict_dataloader(self) -> DataLoader:
        """Every rank is offered every video."""
        if self.trainer.world_size > 1:
            self.videos = longest_first(self.videos)
        return DataLoader(range(len(self.videos)), batch_size=None)  # type: ignore[arg-type]

    def on_predict_start(self) -> None:
        self.hardware = Hardware.on(self.device, self.requested_precision)
        # Ranks may share one store over several jobs, and each has its own time in the default output's name.
        self.job, self.folder.path = self.trainer.strategy.broadcast((uuid4().hex, self.folder.path))
        cv2.setNumThreads(torch.get_num_threads())  # each rank keeps to its share of the cores
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Lightning defers it, but only heeds it while fitting

    def on_predict_end(self) -> None:
        self.trainer.strategy.barrier()  # the first rank sums up everyone's records

    def predict_step(self, position: int) -> None:
        if self._claim(position):
            self._process(self.videos[position])

    def _claim(self, position: int) -> bool:
        """The first rank that is free takes a video: what it costs depends on its motion, and is not known before."""
        ranks = torch.distributed.group.WORLD if self.trainer.world_size > 1 else None
        return ranks is None or ranks.get_group_store().add(f"{self.job}/{position}", 1) == 1

    def _process(self, video: Video) -> None:
        try:
            with timing() as watch:
                record = self.folder.reusable(video)
                if record:
                    log.info(f"{video.name}: already finished.")
                else:
                    record = self._segment(video)
                export_and_score(self.folder, video, record, self.folder.exports, self.benchmark)
            record.seconds = {name: round(seconds, 3) for name, seconds in watch.seconds.items()} | record.seconds
            self.folder.save(video.name, record)
        except Exception as error:  # one bad video must not cost the others
            self.folder.fail(video, fault_of_one(error))

    def _segment(self, video: Video) -> Record:
        with stage("decode"):
            self.segmenter.check(video)
        seeds: list[Seed] = []
        predictions = self.segmenter.segment(video, self.hardware, lambda seed: seeds.append(seed.without_pixels()))
        record = self.folder.begin(video)
        confidences: dict[int, float] = {}
        spans: dict[Identity, tuple[int, int]] = {}
        with (
            stage("write"),
            MaskWriter(self.folder.path, video, self.folder.mattes) as writer,
            progress(video.name, len(video), self.global_rank == 0) as advance,
        ):
            for prediction in predictions:
                writer.add(prediction)
                advance()
                number = video.number(prediction.index)
                spans |= {one: (spans.get(one, [number])[0], number) for one in prediction.identities}
                record.candidates += [{"frame": number, **asdict(one)} for one in prediction.passed_over]
                confidences[prediction.index] = round(prediction.confidence, 3)
                if prediction.shot_start is not None:
                    record.cuts.append(video.number(prediction.shot_start))
        record.cuts.sort()
        record.objects = [asdict(one) | {"first": first, "last": last} for one, (first, last) in spans.items()]
        record.frames, record.confidences = len(video), [confidences[index] for index in range(len(video))]
        record.seeds = [
            {"frame": video.number(seed.index), "confidence": round(seed.confidence, 3), "reason": seed.reason}
            for seed in seeds
        ]
        if video.damage:
            record.status, record.message = INCOMPLETE, f"{video.path} is damaged, {video.damage}: copy it again."
        elif not writer.found_object:
            record.status, record.message = NO_OBJECT, f"No object was found: {seeds[0].reason}."
        else:
            record.status = DONE
        return record
