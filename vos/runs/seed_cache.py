"""Seeds that later runs reuse."""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from vos.cache import cached
from vos.files import atomic
from vos.seeding.base import Seed
from vos.video.base import Video


class SeedCache:
    def __init__(self, settings: str) -> None:
        self.settings = settings

    def seeds(self, video: Video, hardware: object, find: Callable[[], Iterator[Seed]]) -> Iterator[Seed]:
        """The seeds that `find` gives, from an earlier run if one had the same frames, settings and hardware."""
        if video.content is None:
            yield from find()
            return
        key = self.settings, video.content, video.selection, video.category, hardware
        yield from _load(cached("seeds", key, ".zip", lambda path: _store(path, find())))


def _store(path: Path, seeds: Iterator[Seed]) -> None:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for position, seed in enumerate(seeds):
            arrays = {key: value for key, value in vars(seed).items() if isinstance(value, np.ndarray)}
            fields = {key: value for key, value in vars(seed).items() if key not in arrays}
            archive.writestr(f"{position}.json", json.dumps([fields, list(arrays)]))
            for key, array in arrays.items():
                with archive.open(f"{position}.{key}.npy", "w") as file:
                    np.save(file, array)


def _load(path: Path) -> Iterator[Seed]:
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".json"):
                fields, arrays = json.loads(archive.read(name))
                yield Seed(**fields, **{key: np.load(archive.open(f"{name[:-5]}.{key}.npy")) for key in arrays})
