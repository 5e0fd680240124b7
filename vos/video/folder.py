"""A video stored as one image file per frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from vos.errors import require
from vos.files import digest
from vos.pixels.geometry import Size, size_of
from vos.video.images import images_in, pages_of, read_pages
from vos.video.stored import StoredVideo


class FrameFolder(StoredVideo):
    """The frames are `files`, or else all the images in the folder."""

    def __init__(self, path: Path, name: str | None = None, files: list[Path] | None = None) -> None:
        require(path.is_dir(), f"The folder of frames {path} does not exist: check the path.")
        super().__init__(path, name or path.resolve().name, files or images_in(path))
        require(self.files, f"{path} holds no frames: put image files (JPEG, PNG, ...) in it.")

    def _content(self) -> str:
        return digest(super()._content(), [file.stem for file in self.files])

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
        return size_of(_only_page(self.files[0]))

    def _samples(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        for number in numbers:
            yield self._of_full_size(_only_page(self.files[number]), self.files[number])


def _only_page(path: Path) -> np.ndarray:
    pages = pages_of(path)
    require(len(pages) == 1, f"{path} holds {len(pages)} frames, so it is a video: give it, or its folder, as input=.")
    (picture,) = read_pages(path, pages)
    return picture
