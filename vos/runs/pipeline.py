"""Taking videos from their sources to their masks, exports, scores and records."""

import logging
from dataclasses import asdict

import cv2
import torch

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
from vos.video.base import Video

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        segmenter: Segmenter,
        videos: list[Video],
        folder: RunFolder,
        benchmark: Benchmark | None,
        precision: str,
    ) -> None:
        self.segmenter, self.videos, self.folder, self.benchmark = segmenter, videos, folder, benchmark
        self.requested_precision = precision

    def start(self, device: torch.device, shows_progress: bool) -> None:
        self.hardware, self.shows_progress = Hardware.on(device, self.requested_precision), shows_progress
        cv2.setNumThreads(torch.get_num_threads())  # each rank keeps to its share of the cores

    def run(self, device: torch.device) -> None:
        """All the videos, in this process."""
        self.start(device, shows_progress=True)
        for video in self.videos:
            self.process(video)

    def process(self, video: Video) -> None:
        try:
            with timing() as watch:
                record = self.folder.reusable(video)
                if record:
                    log.info(f"{video.name}: already finished.")
                else:
                    record = self._segment(video)
                export_and_score(self.folder, video, record, self.folder.exports, self.benchmark)
            record.seconds = {name: round(seconds, 5) for name, seconds in watch.seconds.items()} | record.seconds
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
            progress(video.name, len(video), self.shows_progress) as advance,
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
