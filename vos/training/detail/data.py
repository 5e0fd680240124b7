"""The detail network's training set: the tracker's real mistakes on labelled videos."""

from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from vos.cache import cached
from vos.datasets.examples import Example, FrameExample, Split
from vos.errors import require, require_count
from vos.files import atomic
from vos.hardware import Hardware
from vos.pixels.geometry import resize_labels
from vos.progress import progress
from vos.seeding.base import Seed
from vos.tracking.base import Tracker
from vos.tracking.follow import follow
from vos.training.data import Keys, Samples
from vos.training.detail.patches import Patching
from vos.training.detail.ropes import Scene


def _by_video(examples: list[Example]) -> list[list[FrameExample]]:
    frames = [one for one in examples if isinstance(one, FrameExample) and len(one.video) > 1]
    require(frames, "The detail network learns from videos: use data=davis2016, or data=folder with videos.")
    return [list(group) for _, group in groupby(frames, lambda one: one.video)]


class DetailData(pl.LightningDataModule):
    """`source` is a fingerprint of the split's files and of the `tracker`, which must not refine its masks."""

    def __init__(
        self,
        split: Split,
        source: str,
        tracker: Tracker,
        precision: str,
        seed: int,
        batch_size: int,
        patching: Patching,
    ) -> None:
        super().__init__()
        require_count("loader.batch_size", batch_size)
        self.training, self.validation = _by_video(split.train), _by_video(split.validation)
        self.source, self.tracker, self.precision = source, tracker, precision
        self.seed, self.batch_size, self.patching = seed, batch_size, patching

    def setup(self, stage: str) -> None:
        """Each rank makes the patches of its share of the videos, and then maps them all."""
        trainer, videos = self.trainer, list(enumerate(self.training + self.validation))
        assert trainer
        self.hardware = Hardware.on(trainer.strategy.root_device, self.precision)
        self.tracker.load(self.hardware)
        ours = videos[trainer.global_rank :: trainer.world_size]
        with progress("Tracking the videos", len(ours), trainer.is_global_zero) as advance:
            for video in ours:
                self._file(*video)
                advance()
        self.patches = [torch.load(self._file(*video), weights_only=True, mmap=True) for video in videos]

    def train_dataloader(self) -> DataLoader:
        return self._loader(self.patches[: len(self.training)], self.seed)

    def val_dataloader(self) -> DataLoader:
        return self._loader(self.patches[len(self.training) :], None)

    def _loader(self, videos: list[torch.Tensor], order: int | None) -> DataLoader:
        samples = [{"patch": patch} for patches in videos for patch in patches]
        require(samples, "The tracker follows no labelled object in these videos: give others, or more masks.")
        assert self.trainer
        keys = Keys.of(self.trainer, len(samples), order, self.batch_size)
        return DataLoader(Samples(samples), self.batch_size, sampler=keys)

    def _file(self, number: int, examples: list[FrameExample]) -> Path:
        key = self.source, self.hardware, self.seed, asdict(self.patching), number
        return cached("samples", key, ".pt", partial(self._write, number, examples))

    def _write(self, number: int, examples: list[FrameExample], path: Path) -> None:
        random, video, patches = np.random.default_rng([self.seed, number]), examples[0].video, []
        first = next((one for one in examples if (one.labels() == 1).any()), examples[0])
        drawn = [examples[at] for at in random.integers(len(examples), size=self.patching.views)]
        steps = [int(random.choice([at for at in (-1, 1) if 0 <= one.index + at < len(video)])) for one in drawn]
        needed = sorted({one.index + at for one, step in zip(drawn, steps, strict=True) for at in (0, step)})
        seeds = iter([Seed(first.index, (first.labels() == 1).view(np.uint8))])
        predictions = follow(video, seeds, self.tracker, self.seed, lambda seed: None)
        levels = {one.index: one.matte(video.size) for one in predictions if one.index in needed}
        frames = dict(zip(needed, video.read(needed), strict=True))
        for example, step in zip(drawn, steps, strict=True):
            index, truth = example.index, resize_labels(example.labels() == 1, video.size)
            scene = Scene(frames[index], frames[index + step], truth, levels[index + step] > 127)
            patches += self.patching.of(scene, levels[index], random)
        with atomic(path) as unfinished, unfinished.open("wb") as file:
            torch.save(torch.from_numpy(np.array(patches)), file)
