"""A video stored as the pages of one image file: a TIFF stack or an animation."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np

from vos.errors import VosError
from vos.pixels.geometry import Size, size_of
from vos.video.base import DEFAULT_RATE
from vos.video.images import TIFF_SUFFIXES, opened, pages_of, read_pages
from vos.video.stored import StoredVideo


class ImageStack(StoredVideo):
    def __init__(self, path: Path, name: str | None = None) -> None:
        super().__init__(path, name or path.stem, [path])

    @cached_property
    def _pages(self) -> list[int]:
        return pages_of(self.path)

    def count(self) -> int:
        return len(self._pages)

    def time(self, index: int) -> Fraction:
        animated = self.count() > 1 and self.path.suffix.lower() not in TIFF_SUFFIXES
        return self._times[self.number(index)] if animated else super().time(index)

    @cached_property
    def _times(self) -> list[Fraction]:
        durations = []
        with opened(self.path) as image:
            for page in self._pages:
                image.seek(page)
                image.load()
                durations.append(Fraction(image.info.get("duration", 0)) / 1000 or Fraction(1, DEFAULT_RATE))
        return list(accumulate(durations, initial=Fraction(0)))

    def _size(self) -> Size:
        (picture,) = read_pages(self.path, self._pages[:1])
        return size_of(picture)

    def _samples(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        pictures = read_pages(self.path, [self._pages[number] for number in numbers])
        for number, picture in zip(numbers, pictures, strict=False):
            yield self._of_full_size(picture, f"Frame {number} of {self.path}")


def is_stack(path: Path) -> bool:
    """An image that cannot be read is none: it is reported when its turn comes as a frame."""
    try:
        return len(pages_of(path)) > 1
    except VosError:
        return False
