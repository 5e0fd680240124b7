"""`seeder=sps`: the keyframe seeder, told by exemplars which object is meant."""

from typing import Any

import numpy as np

from vos.hardware import Hardware
from vos.seeding.candidates import MOVES, Candidate, Match
from vos.seeding.keyframes import KeyframeSeeder
from vos.sps.discovery import BankBuilder
from vos.sps.library import Library
from vos.video.base import Video

DOUBTFUL = 1.25  # times `least_match`


class NamedSeeder(KeyframeSeeder):
    """A candidate's match is the cosine between its features and the exemplars' mean. Unlike eq. 4's sum, that has a
    scale on which a category can be absent: below `least_match`."""

    def __init__(
        self,
        exemplars: str,
        category: str | None,
        builder: BankBuilder,
        cache: bool,
        least_match: float,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.library, self.least_match = Library(exemplars, category, builder, cache), least_match

    def check(self, video: Video) -> None:
        super().check(video)
        self.library.check(video)

    def load(self, hardware: Hardware) -> None:
        super().load(hardware)
        self.library.load(hardware)

    def match(self, video: Video, frame: np.ndarray) -> Match:
        prototype, pyramid = self.library.bank(video).prototype, self.library.builder.features(frame)
        return lambda masks: (pyramid.gist(masks) @ prototype).clip(min=0)

    def describe(self, video: Video, pick: Candidate | None) -> tuple[str, float]:
        category = self.library.bank(video).category
        if pick is None:
            return f"what the photos of {category} show does not seem to be in the video", 0.0
        if pick.match < DOUBTFUL * self.least_match:
            return f"what the photos of {category} show may not be in the video, and this is the nearest thing", 0.3
        return f"it matches the photos of {category}{' and moves' * (pick.movement >= MOVES)}", 1.0
