"""`seeder=sps`: the keyframe seeder, told by exemplars which object is meant."""

from dataclasses import replace
from typing import Any

import numpy as np

from vos.hardware import Hardware
from vos.seeding.keyframes import KeyframeSeeder
from vos.seeding.keyframes.keyframe import Candidate, Keyframe
from vos.sps.discovery import BankBuilder
from vos.sps.library import Library
from vos.video.base import Video


class NamedSeeder(KeyframeSeeder):
    """A candidate's match is the cosine between its features and the exemplars' mean. Unlike eq. 4's sum, that has a
    scale on which a category can be absent: below `least_match`. `conf/seeder/sps.yaml` explains the other settings."""

    def __init__(
        self,
        exemplars: str,
        category: str | None,
        builder: BankBuilder,
        cache: bool,
        least_match: float,
        sure_match: float,
        near_match: float,
        at_rest: float,
        most_added: float,
        **options: Any,
    ) -> None:
        super().__init__(category=None, **options)
        self.library, self.at_rest, self.most_added = Library(exemplars, category, builder, cache), at_rest, most_added
        self.least_match, self.sure_match, self.near_match = least_match, sure_match, near_match

    @property
    def takes_still_objects(self) -> bool:
        return False

    def check(self, video: Video) -> None:
        super().check(video)
        self.library.check(video)

    def load(self, hardware: Hardware) -> None:
        super().load(hardware)
        self.library.load(hardware)

    def propose(self, video: Video, key: Keyframe, tracked: np.ndarray) -> None:
        """Every object is proposed, and what is wanted is then what matches."""
        key.wanted = key.thing
        parts = self.parts(key, 0 * tracked, every_detection=True)
        key.wanted = np.zeros_like(key.wanted)
        if not parts:
            return
        prototype, pyramid = self.library.bank(video).prototype, self.library.builder.features(key.frame)
        matches = dict(zip(parts, (pyramid.gist([part.mask for part in parts]) @ prototype).tolist(), strict=True))
        least = max(self.least_match, self.near_match * max(matches.values()))
        moving = self.proposer.joined(key, [part for part in parts if key.movement[part.mask].mean() > 0.5], True)
        groups = {}
        for part in sorted((part for part in parts if matches[part] >= least), key=matches.__getitem__):
            group = next((group for group in moving if part in group), (part,))
            # A horse brings its rider, but not a rider his horse.
            small = sum(one.mask.sum() for one in group) <= (1 + self.most_added) * part.mask.sum()
            groups[group if small else (part,)] = matches[part]
        for group, match in groups.items():
            belief = np.interp(match, [self.least_match, self.sure_match], [0.6, 1.0])
            key.wanted[np.any([part.mask for part in group], axis=0)] = belief
        key.preference *= self.at_rest + (1 - self.at_rest) * key.movement
        key.candidates = [replace(self.candidate(key, group), match=match) for group, match in groups.items()]

    def reason(self, video: Video, pick: Candidate | None) -> str:
        category = self.library.bank(video).category
        if pick is None:
            return f"what the photos of {category} show does not seem to be in the video"
        if pick.match < self.sure_match:
            return f"what the photos of {category} show may not be in the video, and this is the nearest thing"
        return f"it matches the photos of {category}{' and moves' * (pick.movement > 0.5)}"
