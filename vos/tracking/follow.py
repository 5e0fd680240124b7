"""Running a tracker from its seeds, backwards and forwards."""

from collections.abc import Callable, Iterator
from itertools import chain, count

import numpy as np

from vos.seeding.base import Seed
from vos.timing import staged
from vos.tracking.base import Track, Tracker
from vos.video.base import Video
from vos.video.geometry import resize_labels, size_of
from vos.video.masks import object_ids
from vos.video.prediction import Prediction


def follow(
    video: Video, seeds: Iterator[Seed], tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]
) -> Iterator[Prediction]:
    """Every frame once. The first seed is followed both ways; each later one takes over from its own frame on."""
    first = next(seeds)
    if first.index > 0:
        frames = zip(count(first.index, -1), staged("decode", video.backwards(first.index)))
        backwards = _Pass(tracker, random_seed, lambda seed: None).run(frames, iter([first]))
        yield from (prediction for prediction in backwards if prediction.index != first.index)
    frames = zip(count(first.index), staged("decode", video.forwards(first.index)))
    yield from _Pass(tracker, random_seed, on_seed).run(frames, chain([first], seeds))


class _Pass:
    """All the objects of a video, in one direction."""

    def __init__(self, tracker: Tracker, random_seed: int, on_seed: Callable[[Seed], None]) -> None:
        self.tracker, self.random_seed, self.on_seed = tracker, random_seed, on_seed
        self.tracks: dict[int, Track] = {}
        # Starting a track is costly, so it waits until a frame needs it.
        self.unstarted: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.trust = 0.0

    def run(self, frames: Iterator[tuple[int, np.ndarray]], seeds: Iterator[Seed]) -> Iterator[Prediction]:
        seed = next(seeds, None)
        chunk: dict[int, np.ndarray] = {}
        for index, frame in frames:
            if seed and seed.index == index:
                yield from self._advance(chunk)
                yield self._plant(seed, frame)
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
        self.unstarted.clear()
        estimates = {object_id: track.steps(list(chunk.values())) for object_id, track in self.tracks.items()}
        predictions = [
            Prediction(
                index,
                self.trust * min((found[position].confidence for found in estimates.values()), default=0.0),
                {object_id: found[position].probability for object_id, found in estimates.items()},
            )
            for position, index in enumerate(chunk)
        ]
        chunk.clear()
        return predictions

    def _plant(self, seed: Seed, frame: np.ndarray) -> Prediction:
        self.on_seed(seed)
        self.trust = seed.confidence
        labels, given = resize_labels(seed.labels, size_of(frame)), seed.labels
        seeded = object_ids(labels)
        for object_id in seeded:
            self.tracks.pop(object_id, None)
            self.unstarted.pop(object_id, None)
        if seed.complete:
            for track in self.tracks.values():
                track.lose()
        elif self.tracks or self.unstarted:
            tracked = self._advance({seed.index: frame})[0].labels(size_of(given))
            given = np.where(given > 0, given, tracked)
        self.unstarted |= {object_id: (frame, labels == object_id) for object_id in seeded}
        return Prediction(seed.index, seed.confidence, {} if seed.probability is None else {1: seed.probability}, given)
