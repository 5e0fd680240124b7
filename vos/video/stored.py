"""What the videos on disk share."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from vos.files import content_digest
from vos.pixels.geometry import Size, resize, spread
from vos.video.base import Video
from vos.video.levels import SAMPLED_FRAMES, Stretch, as_rgb
from vos.video.reading import readable


class StoredVideo(Video):
    path: Path

    def __init__(self, path: Path, name: str, files: list[Path]) -> None:
        super().__init__(name)
        self.path, self.files = path, files

    @abstractmethod
    def _samples(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        """Upright grey or RGB pictures in their own depth, at `size` or at full size."""

    @cached_property
    def content(self) -> str:
        return self._content()

    def _content(self) -> str:
        with readable(self.path):
            return content_digest(self.files)

    @cached_property
    def _stretch(self) -> Stretch:
        pictures = self._samples(spread(self.count(), SAMPLED_FRAMES), self.full_size)
        return Stretch.of(picture for picture in pictures if picture.dtype != np.uint8)

    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        return (self._shown(picture, size) for picture in self._samples(numbers, size))

    def _shown(self, picture: np.ndarray, size: Size) -> np.ndarray:
        return as_rgb(resize(picture if picture.dtype == np.uint8 else self._stretch(picture), size))
