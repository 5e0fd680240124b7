"""A video stored as one image file per frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from vos.errors import require
from vos.files import content_digest, digest
from vos.pixels.geometry import Size, size_of
from vos.video.base import Video
from vos.video.images import images_in, read_image


class FrameFolder(Video):
    def __init__(self, path: Path, name: str | None = None) -> None:
        super().__init__(name or path.resolve().name)
        self.path = path
        require(path.is_dir(), f"The folder of frames {path} does not exist: check the path.")
        self.files = images_in(path)
        require(self.files, f"{path} holds no frames: put image files (JPEG, PNG, ...) in it.")

    @cached_property
    def content(self) -> str:
        return digest(content_digest(self.files), [file.stem for file in self.files])

    def name_of(self, number: int) -> str:
        return self.files[number].stem

    def rough_length(self) -> int:
        return len(self.files)

    def count(self) -> int:
        stem, uses = self._commonest_stem
        require(uses == 1, f"{self.path} has {uses} frames named {stem}, whose masks would collide: keep one.")
        return len(self.files)

    @cached_property
    def _commonest_stem(self) -> tuple[str, int]:
        return Counter(file.stem.casefold() for file in self.files).most_common(1)[0]

    def _size(self) -> Size:
        return size_of(read_image(self.files[0]))

    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        for number in numbers:
            yield self._fitted(read_image(self.files[number]), size, self.files[number])
