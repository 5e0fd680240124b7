"""A video: frames that can be streamed from any point, in either direction."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from vos.errors import require, require_count
from vos.pixels.geometry import Size, fit, resize

MAX_PIXELS = 8192 * 8192
TOO_LARGE = "past the limit of 8192x8192: scale it down."
WORKING_SIDE = 1280
CHUNK_BYTES = 64 << 20
DEFAULT_RATE = 24


@dataclass(frozen=True)
class Selection:
    """Which frames to use, as in `range(start, end, stride)`."""

    start: int = 0
    end: int | None = None
    stride: int = 1

    def __post_init__(self) -> None:
        require_count("start", self.start, 0)
        require_count("stride", self.stride)
        if self.end is not None:
            require_count("end", self.end, self.start + 1)


class Video(ABC):
    """Frames are uint8 RGB [H, W, 3], upright, and at most `WORKING_SIDE` long unless `full` size is asked for.

    A frame's *index* counts the selected frames from 0. Its *number* counts all the frames of the source.
    """

    path: Path | None = None
    category: str | None = None
    damage: str | None = None
    """Why some frames are missing, if they are. Most is known once `len` has been taken, the rest when read."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.selection = Selection()

    @abstractmethod
    def count(self) -> int:
        """How many frames the source has, selected or not."""

    @abstractmethod
    def _size(self) -> Size: ...

    @abstractmethod
    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        """The frames with these ascending numbers, at this size."""

    @cached_property
    def content(self) -> str | None:
        """A fingerprint of the source, or None if it has no lasting identity."""
        return None

    def rough_length(self) -> int:
        """About how many frames there are, without reading them."""
        return self.count()

    @cached_property
    def full_size(self) -> Size:
        height, width = self._size()
        require_size(self.name, height, width)
        return height, width

    @property
    def size(self) -> Size:
        return fit(self.full_size, WORKING_SIDE)

    @cached_property
    def numbers(self) -> range:
        count, chosen = self.count(), self.selection
        require(chosen.start < count, f"start={chosen.start} is past the end of {self.name}, which has {count} frames.")
        return range(count)[chosen.start : chosen.end : chosen.stride]

    def __len__(self) -> int:
        return len(self.numbers)

    def number(self, index: int) -> int:
        return self.selection.start + index * self.selection.stride

    def index_of(self, number: int | None) -> int:
        """The index of a frame that the user named by number; the first if they named none."""
        if number is None:
            return 0
        numbers = self.numbers
        steps = f" in steps of {numbers.step}" if numbers.step > 1 else ""
        require(
            number in numbers,
            f"{self.name} has no frame {number} in this run: choose from {numbers[0]} to {numbers[-1]}{steps}.",
        )
        return numbers.index(number)

    def name_of(self, number: int) -> str:
        return f"{number:05d}"

    def stem(self, index: int) -> str:
        """The name of this frame's mask, without its suffix."""
        return self.name_of(self.number(index))

    def time(self, index: int) -> Fraction:
        """When the frame is shown, in seconds."""
        return Fraction(self.number(index), DEFAULT_RATE)

    @property
    def start_time(self) -> Fraction:
        """The `time` of the source's first frame, selected or not."""
        return Fraction(0)

    def read(self, indices: Sequence[int], full: bool = False) -> Iterator[np.ndarray]:
        """The frames at these ascending indices."""
        return self._decode([self.numbers[index] for index in indices], self.full_size if full else self.size)

    def originals(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        """Frames to hand on: at full size, and true to the last level of colour, which may be slower than `read`."""
        return self.read(indices, full=True)

    def frame(self, index: int) -> np.ndarray:
        return next(self.read([index]))

    def pairs(self, indices: Sequence[int], gap: int = 1) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each of these frames with the source's frame `gap` later, or near the end earlier, for optical flow."""
        usable = self._neighbours()
        places = [usable.index(self.number(index)) for index in indices]
        wanted = [(usable[p], usable[p + gap if p + gap < len(usable) else max(p - gap, 0)]) for p in places]
        numbers = sorted({number for pair in wanted for number in pair})
        decoded = zip(numbers, self._decode(numbers, self.size), strict=True)
        held: dict[int, np.ndarray] = {}
        for own, other in wanted:
            held = {number: frame for number, frame in held.items() if number >= own - gap * usable.step}
            while own not in held or other not in held:
                held.update([next(decoded)])
            yield held[own], held[other]

    def _neighbours(self) -> range:
        """The numbers that flow may use: also those that `stride` skips."""
        return range(self.numbers.start, min(self.count(), self.selection.end or self.count()))

    def forwards(self, first: int = 0) -> Iterator[np.ndarray]:
        return self.read(range(first, len(self)))

    def backwards(self, first: int) -> Iterator[np.ndarray]:
        """Frames `first`, `first - 1`, ..., 0. Decoders only run forwards, so this holds one chunk at a time."""
        chunk = max(1, CHUNK_BYTES // (3 * self.size[0] * self.size[1]))
        for stop in range(first + 1, 0, -chunk):
            frames = list(self.read(range(max(stop - chunk, 0), stop)))
            while frames:
                yield frames.pop()

    def _fitted(self, frame: np.ndarray, size: Size, label: object) -> np.ndarray:
        return resize(self._of_full_size(frame, label), size)

    def _of_full_size(self, frame: np.ndarray, label: object) -> np.ndarray:
        height, width = self.full_size
        require(
            frame.shape[:2] == self.full_size,
            f"{label} is {frame.shape[1]}x{frame.shape[0]} but the first frame is {width}x{height}: "
            "all the frames of a video must have one size.",
        )
        return frame


def longest_first(videos: list[Video]) -> list[Video]:
    """The order in which several workers end at about one time."""
    return sorted(videos, key=lambda video: -video.rough_length())


def require_size(name: object, height: int, width: int) -> None:
    require(height * width <= MAX_PIXELS, f"{name} is {width}x{height}, {TOO_LARGE}")
