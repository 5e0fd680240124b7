"""Find the object, then follow it."""

from collections.abc import Callable, Iterator

from vos.errors import ModelError, VosError, require_count
from vos.hardware import Hardware, keep_freed_memory
from vos.pixels.prediction import Prediction
from vos.runs.seed_cache import SeedCache
from vos.seeding.base import Seed, Seeder
from vos.seeding.keyframes import KeyframeSeeder
from vos.timing import stage, staged
from vos.tracking.base import Tracker
from vos.tracking.discovery.discover import discover
from vos.tracking.follow import follow
from vos.video.base import Video


class Segmenter:
    def __init__(self, seeder: Seeder, tracker: Tracker, seed: int = 0, cache: SeedCache | None = None) -> None:
        require_count("seed", seed, 0)
        self.seeder, self.tracker, self.seed, self.cache = seeder, tracker, seed, cache
        self._loaded: set[object] = set()

    def check(self, video: Video) -> None:
        """Refuse what cannot work, before any model loads."""
        len(video)
        self.seeder.check(video)

    def segment(
        self, video: Video, hardware: Hardware, on_seed: Callable[[Seed], None] = lambda seed: None
    ) -> Iterator[Prediction]:
        """Every frame once, though not always in order."""

        def find() -> Iterator[Seed]:
            self._load(self.seeder, hardware)
            return self.seeder.seeds(video)

        def seeds() -> Iterator[Seed]:
            yield from self.cache.seeds(video, hardware, find) if self.cache else find()

        self._load(self.tracker, hardware)
        self.tracker.announce(video)
        if isinstance(self.seeder, KeyframeSeeder):
            self._load(self.seeder, hardware)
            return staged("track", discover(video, self.seeder, self.tracker, self.seed, on_seed))
        return staged("track", follow(video, staged("seed", seeds()), self.tracker, self.seed, on_seed))

    def _load(self, part: Seeder | Tracker, hardware: Hardware) -> None:
        if part not in self._loaded:
            with stage("load"):
                keep_freed_memory()
                try:
                    part.load(hardware)
                except VosError as error:
                    raise ModelError(str(error)) from error
            self._loaded.add(part)
