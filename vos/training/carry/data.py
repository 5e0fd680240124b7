"""The carry network's training set: labelled frames with their labelled neighbours, restaged."""

from dataclasses import asdict

import numpy as np

from vos.datasets.examples import FrameExample, Split
from vos.pixels.geometry import resize_labels
from vos.training.carry.patches import Shot, Staging, shot_of
from vos.training.patches import PatchData

PARTNER_FRAMES = 17


class CarryData(PatchData):
    def __init__(self, split: Split, source: str, seed: int, batch_size: int, staging: Staging) -> None:
        super().__init__(split, (source, asdict(staging)), seed, batch_size)
        self.staging = staging

    def patches_of(self, examples: list[FrameExample], random: np.random.Generator) -> list[np.ndarray]:
        """Only training videos lend their scenery, so that the others stay held out."""
        staging, shot = self.staging, _shot(examples, self.staging.frames, random)
        if not shot:
            return []
        lenders = random.integers(len(self.training), size=staging.partners)
        others = [_shot(self.training[at], PARTNER_FRAMES, random) or shot for at in lenders]
        return [one for view in range(staging.views) for one in staging.of(shot, others[view % len(others)], random)]


def _shot(examples: list[FrameExample], longest: int, random: np.random.Generator) -> Shot:
    """A random run of labelled frames."""
    start = random.integers(max(len(examples) - longest, 0) + 1)
    run, video = examples[start : start + longest], examples[0].video
    masks = [resize_labels(one.labels() == 1, video.size) for one in run]
    return shot_of(list(video.read([one.index for one in run])), masks)
