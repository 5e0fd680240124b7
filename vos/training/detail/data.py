"""The detail network's training set: the tracker's real mistakes on labelled videos."""

from dataclasses import asdict

import numpy as np

from vos.datasets.examples import FrameExample, Split
from vos.hardware import Hardware
from vos.pixels.geometry import resize_labels
from vos.seeding.base import Seed
from vos.tracking.base import Tracker
from vos.tracking.follow import follow
from vos.training.detail.patches import Patching
from vos.training.detail.ropes import Scene
from vos.training.patches import PatchData


class DetailData(PatchData):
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
        super().__init__(split, (source, asdict(patching)), seed, batch_size)
        self.tracker, self.precision, self.patching = tracker, precision, patching

    def setup(self, stage: str) -> None:
        assert self.trainer
        hardware = Hardware.on(self.trainer.strategy.root_device, self.precision)
        self.source = self.source, hardware
        self.tracker.load(hardware)
        super().setup(stage)

    def patches_of(self, examples: list[FrameExample], random: np.random.Generator) -> list[np.ndarray]:
        video, patches = examples[0].video, []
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
        return patches
