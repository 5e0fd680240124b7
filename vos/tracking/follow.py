"""Running a tracker from its seeds, backwards and forwards."""

from collections.abc import Callable, Iterator
from itertools import chain, count

import numpy as np

from vos.pixels.cuts import with_cuts
from vos.pixels.geometry import resize_labels, size_of
from vos.pixels.prediction import Prediction
from vos.seeding.base import Seed
from vos.timing import staged
from vos.tracking.base import Track, Tracker
from vos.video.base import Video
from vos.video.masks import object_ids


def follow(
    video: Video, seeds: Iterator[Seed], tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]
) -> Iterator[Prediction]:
    """Every frame once, from the first seed back to the start and then on to the end.

    Each later seed takes over from its own frame on.
    """
    start = next(seeds)
    on_seed(start)
    if start.index > 0:
        backwards = _Pass(video, -1, tracker, random_seed, on_seed).run(start, iter([]))
        yield from (prediction for prediction in backwards if prediction.index != start.index)
    yield from _Pass(video, 1, tracker, random_seed, on_seed).run(start, seeds)


class _Pass:
    """All the objects of a video, in one `direction`."""

    def __init__(
        self, video: Video, direction: int, tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]
    ) -> None:
        self.video, self.direction = video, direction
        self.tracker, self.random_seed, self.on_seed = tracker, random_seed, on_seed
        self.tracks: dict[int, Track] = {}
        # Starting a track is costly, so it waits until a frame needs it.
        self.unstarted: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.unplaced: set[int] = set()
        self.trust, self.cuts = 0.0, set[int]()

    def run(self, start: Seed, later: Iterator[Seed]) -> Iterator[Prediction]:
        frames = self.video.forwards(start.index) if self.direction > 0 else self.video.backwards(start.index)
        seeds = chain([start], later)
        seed = next(seeds, None)
        chunk: dict[int, np.ndarray] = {}
        for index, (frame, cut) in zip(count(start.index, self.direction), staged("decode", with_cuts(frames))):
            seeded = seed is not None and seed.index == index
            if cut or seeded:
                yield from self._advance(chunk)
            if cut:
                self.cuts.add(index)
                self.unplaced |= {*self.tracks, *self.unstarted}
            if seed and seeded:
                yield self._plant(seed, frame, seed is not start)
                seed = next(seeds, None)
            else:
                chunk[index] = frame
                if len(chunk) == self.tracker.look_ahead:
                    yield from self._advance(chunk)
        yield from self._advance(chunk)

    def _advance(self, chunk: dict[int, np.ndarray]) -> list[Prediction]:
        """Track through `chunk`, and empty it."""
        if not chunk:
            return []
        for object_id, (frame, mask) in self.unstarted.items():
            random = np.random.default_rng([self.random_seed, object_id])
            self.tracks[object_id] = self.tracker.start(frame, mask, random)
        for object_id in self.unplaced:
            self.tracks[object_id].lose()
        self.unstarted, self.unplaced = {}, set()
        estimates = {object_id: track.steps(list(chunk.values())) for object_id, track in self.tracks.items()}
        predictions = []
        for position, index in enumerate(chunk):
            confidence = self.trust * min((found[position].confidence for found in estimates.values()), default=0.0)
            probabilities = {object_id: found[position].probability for object_id, found in estimates.items()}
            predictions.append(Prediction(index, confidence, probabilities, None, self._shot_start(index)))
        chunk.clear()
        return predictions

    def _shot_start(self, index: int) -> int | None:
        return index + (self.direction < 0) if index in self.cuts else None

    def _plant(self, seed: Seed, frame: np.ndarray, announce: bool) -> Prediction:
        if announce:
            self.on_seed(seed)
        self.trust = seed.confidence
        labels, given = resize_labels(seed.labels, size_of(frame)), seed.labels
        seeded = object_ids(labels)
        others = {*self.tracks, *self.unstarted} - {*seeded}
        self.tracks = {object_id: track for object_id, track in self.tracks.items() if object_id in others}
        self.unstarted = {object_id: start for object_id, start in self.unstarted.items() if object_id in others}
        self.unplaced = others if seed.complete else self.unplaced & others
        if others and not seed.complete:
            given = np.where(given > 0, given, self._advance({seed.index: frame})[0].labels(size_of(given)))
        self.unstarted |= {object_id: (frame, labels == object_id) for object_id in seeded}
        soft = {} if seed.probability is None else {1: seed.probability}
        return Prediction(seed.index, seed.confidence, soft, given, self._shot_start(seed.index))
