"""Running the search over a video's stretches, and handing out each frame once, in order."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from vos.pixels.geometry import box_of, size_of
from vos.pixels.prediction import PassedOver, Prediction
from vos.pixels.stretches import stretches
from vos.seeding.base import Seed
from vos.seeding.keyframes import KeyframeSeeder
from vos.timing import staged
from vos.tracking.base import Tracker
from vos.tracking.discovery.confidence import appraise, confidence
from vos.tracking.discovery.identities import Gallery
from vos.tracking.discovery.search import Search
from vos.tracking.discovery.trail import Trail
from vos.video.arrays import LiveVideo
from vos.video.base import Video


def discover(
    video: Video, seeder: KeyframeSeeder, tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]
) -> Iterator[Prediction]:
    """A file's first frames wait while they are empty: if nothing in it ever moves, a still object is followed."""
    first = _Discovery(video, seeder, tracker, random_seed, on_seed)
    waiting: list[Prediction] = []
    for prediction in first.run(still=False):
        waiting.append(prediction)
        if first.gallery.known or isinstance(video, LiveVideo):
            yield from (replace(one, confidence=first.trust) if one is not prediction else one for one in waiting)
            waiting = []
    if waiting and first.skipped_still_objects:
        first = _Discovery(video, seeder, tracker, random_seed, on_seed)
        yield from first.run(still=True)
    else:
        yield from waiting
    if not first.gallery.known:
        on_seed(Seed(0, np.zeros((0, 0), np.uint8), 0.0, seeder.reason(video, None)))


class _Discovery:
    def __init__(
        self, video: Video, seeder: KeyframeSeeder, tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]
    ) -> None:
        self.video, self.seeder, self.tracker, self.on_seed = video, seeder, tracker, on_seed
        self.random, self.gallery = np.random.default_rng(random_seed), Gallery(seeder.rules.returns)
        self.frames: dict[int, np.ndarray] = {}
        self.indices: dict[int, list[int]] = {}
        self.trails: list[Trail] = []
        self.passed_over: dict[int, list[PassedOver]] = {}
        self.cuts: set[int] = set()
        self.trust, self.skipped_still_objects = seeder.rules.unsure, False

    def run(self, still: bool) -> Iterator[Prediction]:
        rules, live, first = self.seeder.rules, isinstance(self.video, LiveVideo), 0
        longest, held = (rules.live_stretch, rules.live_held) if live else (self._even(rules.stretch), rules.held)
        for stretch in staged("decode", stretches(self.video.forwards(), longest, rules.repeat)):
            self.frames |= dict(enumerate(stretch.frames, first))
            self.indices |= dict(enumerate(stretch.indices, first))
            self.cuts |= {stretch.indices[0][0]} - {0} if stretch.starts_shot else set()
            whole_shot = stretch.starts_shot and stretch.ends_shot
            self.skipped_still_objects |= self.seeder.takes_still_objects and not whole_shot
            self._search(first, self.seeder.takes_still_objects and (still or whole_shot))
            first += len(stretch.frames)
            last_due = stretch.indices[-1][-1] - (0 if stretch.ends_shot else held)
            for position in [at for at in self.frames if self.indices[at][0] <= last_due]:
                yield from self._hand_out(position)
            self.trails = [one for one in self.trails if not stretch.ends_shot and (one.patches or one.track)]

    def _even(self, longest: int) -> int:
        """The length that splits the video into equal stretches, so that the last has enough evidence too."""
        return -(-len(self.video) // -(-len(self.video) // longest))

    def _search(self, first: int, still: bool) -> None:
        search = Search(
            self.video, self.seeder, self.tracker, self.random, self.frames, self.indices, first, self.trails
        )
        kept = search.run(still)
        self.trails = kept + [one for one in self.trails if one.identity and one.track and not one.patches]
        appraise(kept, search.keyframes, self.seeder.rules.filled)
        for trail in sorted(kept, key=lambda trail: min(trail.patches, default=0)):
            if not trail.identity:
                identity = self.gallery.identify(trail, self.trails)
                for earlier in self.trails:
                    if earlier.identity == identity and max(earlier.patches, default=0) < trail.origin:
                        earlier.track = None
                trail.identity = identity
                self.on_seed(replace(trail.seed, confidence=self._confidence(trail, max(trail.patches))))
        if typical := [self._confidence(trail, at) for trail in kept[:1] for at in trail.patches]:
            self.trust = float(np.mean(typical))
        for pick, (key, reason) in search.passed_over.items():
            box = np.divide(box_of(pick.mask) or 0, np.tile(key.grid[::-1], 2)) * np.tile(self.video.full_size[::-1], 2)
            self.passed_over.setdefault(key.index, []).append(
                PassedOver(box.round().astype(int).tolist(), round(pick.score, 3), reason)
            )

    def _confidence(self, trail: Trail, position: int) -> float:
        return confidence(trail, trail.patches[position], self.seeder.confidence)

    def _hand_out(self, position: int) -> Iterator[Prediction]:
        """A frame and its repeats. An empty one is as sure as the tracks round it."""
        size, present = size_of(self.frames.pop(position)), [one for one in self.trails if position in one.patches]
        shown = present[: self.seeder.objects if isinstance(self.seeder.objects, int) else None]
        chances, areas = (
            [self._confidence(one, position) for one in shown],
            [one.patches[position].area for one in shown],
        )
        chance = float(np.average(chances, weights=areas)) if shown else self.trust
        identities = {one.identity: one.patches[position].probability(size) for one in shown if one.identity}
        for identity in identities:
            self.gallery.saw(identity, position)
        for trail in present:
            del trail.patches[position]
        for index in self.indices.pop(position):
            yield Prediction(
                index,
                chance,
                {identity.label: probability for identity, probability in identities.items()},
                shot_start=index if index in self.cuts else None,
                identities=tuple(identities),
                passed_over=tuple(self.passed_over.pop(index, ())),
            )
