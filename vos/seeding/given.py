"""Seeds that come from a user's masks or a dataset's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vos.datasets.base import Benchmark
from vos.errors import VosError, require
from vos.seeding.base import Seed, Seeder
from vos.video.base import Video
from vos.video.images import images_in
from vos.video.masks import MAX_OBJECTS, VOID, object_ids, read_mask
from vos.video.naming import match_frames


class MaskSeeder(Seeder):
    """`path` is a mask for the frame numbered `frame`, lists of both, or a folder of masks named after their frames."""

    costly = False

    def __init__(self, path: str | list[str], frame: int | list[int] | None = None) -> None:
        self.paths = [Path(str(one)) for one in (path if isinstance(path, list) else [path])]
        self.frames = frame if isinstance(frame, list) else [frame]
        require(
            len(self.paths) == len(self.frames), "seeder.path and seeder.frame differ in length: give one frame a mask."
        )
        for one in self.paths:
            require(one.exists(), f"The mask {one} does not exist: check seeder.path.")

    def check(self, video: Video) -> None:
        found = [seed.labels.any() for seed in self.seeds(video)]
        require(any(found), f"The mask {self.paths[0]} is empty: paint the object in white or a colour on black.")

    def seeds(self, video: Video) -> Iterator[Seed]:
        colours: list[np.ndarray] = []
        for index, path in sorted(self._files(video).items()):
            labels = read_mask(path, colours=colours)
            (height, width), (tall, wide) = labels.shape, video.full_size
            require(
                (height, width) == (tall, wide),
                f"The mask {path} is {width}x{height} but {video.name} is {wide}x{tall}: draw it on a full-size frame.",
            )
            require(len(object_ids(labels)) <= MAX_OBJECTS, f"{path} has over {MAX_OBJECTS} objects: split the job.")
            yield Seed(index, labels, reason=f"given in {path.name}", complete=not labels.any())

    def _files(self, video: Video) -> dict[int, Path]:
        if self.paths[0].is_dir():
            folder = self.paths[0] / video.name if (self.paths[0] / video.name).is_dir() else self.paths[0]
            pairs = [(video.index_of(number), path) for number, path in match_frames(images_in(folder), video).items()]
            require(pairs, f"{folder} holds no masks: put one in it for each frame that you drew, named after it.")
        else:
            pairs = [(video.index_of(frame), path) for frame, path in zip(self.frames, self.paths, strict=True)]
        require(
            len(dict(pairs)) == len(pairs), "Two masks are for the same frame: keep one, with an id for each object."
        )
        return dict(pairs)


class TruthSeeder(Seeder):
    """The semi-supervised protocol: each object's first true mask."""

    costly = False

    def __init__(self, data: object) -> None:
        if not isinstance(data, Benchmark):
            raise VosError(
                "seeder=truth needs a dataset with masks: add data=davis2016 data.root=..., or use seeder=mask."
            )
        self.data = data

    def check(self, video: Video) -> None:
        require(
            any(self.seeds(video)), f"{video.name} has no true mask on the frames of this run: change start or stride."
        )

    def seeds(self, video: Video) -> Iterator[Seed]:
        for index in self.data.annotated(video):
            labels = self.data.truth(video, index)
            labels = np.where(labels == VOID, np.uint8(0), labels)
            if labels.any():
                yield Seed(index, labels, reason="the dataset's first mask")
                return
