"""Videos that a Python program hands over as arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from vos.errors import require
from vos.pixels.geometry import Size, size_of
from vos.video.base import Selection, Video

LOOK_AHEAD = 16


def _checked(frame: Any) -> np.ndarray:
    array = np.asarray(frame)
    require(
        array.dtype == np.uint8 and array.ndim == 3 and array.shape[2] == 3 and array.size,
        f"A frame is {array.dtype} {list(array.shape)}: frames must be uint8 RGB arrays [H, W, 3].",
    )
    return array


class ArrayVideo(Video):
    """Frames that can be read again in any order."""

    def __init__(self, frames: Sequence[Any] | np.ndarray) -> None:
        super().__init__("frames")
        require(len(frames), "There are no frames: give at least one.")
        self.frames = frames

    def count(self) -> int:
        return len(self.frames)

    def _size(self) -> Size:
        return size_of(_checked(self.frames[0]))

    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        for number in numbers:
            yield self._fitted(_checked(self.frames[number]), size, f"Frame {number}")


class LiveVideo(ArrayVideo):
    """Frames that come once, as from a camera. Seeders see the first `LOOK_AHEAD`; `forwards` runs on past them."""

    def __init__(self, ahead: list[np.ndarray], coming: Iterator[np.ndarray], selection: Selection) -> None:
        super().__init__(ahead)
        self.coming, self.selection = coming, selection
        self.numbers = range(selection.start, self.number(len(ahead)), selection.stride)

    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        return super()._decode([self.numbers.index(number) for number in numbers], size)

    def _neighbours(self) -> range:
        return self.numbers

    def forwards(self, first: int = 0) -> Iterator[np.ndarray]:
        return chain(super().forwards(first), (self._fitted(frame, self.size, "A frame") for frame in self.coming))


def live_videos(frames: Iterable[Any], selection: Selection) -> Iterator[LiveVideo]:
    """One video for the whole stream. If its `coming` frames are taken away, the next one starts with them."""
    # Cameras often refill one buffer.
    coming = (_checked(frame).copy() for frame in islice(frames, selection.start, selection.end, selection.stride))
    ahead = list(islice(coming, LOOK_AHEAD))
    require(ahead, "There are no frames: give at least one.")
    while ahead:
        yield LiveVideo(ahead, coming, selection)
        selection = Selection(selection.start + len(ahead) * selection.stride, None, selection.stride)
        ahead = list(islice(coming, LOOK_AHEAD))
