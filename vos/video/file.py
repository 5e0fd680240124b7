"""A video file, decoded with PyAV."""

from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from vos.errors import VosError, require
from vos.pixels.geometry import Size
from vos.video.display import Display, with_matrix
from vos.video.filters import deinterlaced
from vos.video.index import Index, index_of
from vos.video.stored import StoredVideo
from vos.video.stream import Stream, open_stream

WORTH_A_SEEK = 16  # frames; decoding fewer is quicker than opening the file again


class VideoFile(StoredVideo):
    def __init__(self, path: Path, name: str | None = None) -> None:
        super().__init__(path, name or path.stem, [path])

    def time(self, index: int) -> Fraction:
        return Fraction(self._index.stamps[self.number(index)]) * self._index.time_base

    @property
    def start_time(self) -> Fraction:
        return Fraction(self._index.stamps[0]) * self._index.time_base

    @property
    def joins(self) -> list[Fraction]:
        """The seconds that `time` adds to the timestamps of each recording that was joined to the first."""
        return self._index.joins

    def rough_length(self) -> int:
        try:
            with open_stream(self.path) as stream:
                return round(stream.promised_seconds() * stream.rate)
        except VosError:
            return 0

    def count(self) -> int:
        return len(self._index.stamps)

    def originals(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        frames = self._whole_frames([self.numbers[index] for index in indices])
        return (
            self._shown(self._display.picture(frame, self.full_size, exact=True), self.full_size) for frame in frames
        )

    @cached_property
    def _index(self) -> Index:
        index = index_of(self.path, self._display.first_stamp, self._display.interlaced)
        self.damage = index.damage
        return index

    @cached_property
    def _display(self) -> Display:
        with open_stream(self.path) as stream:
            first = with_matrix(stream.first_frame())
            return Display(self.path, first, stream.video.sample_aspect_ratio or Fraction(1))

    def _size(self) -> Size:
        return self._display.size

    def _samples(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        return (self._display.picture(frame, size) for frame in self._whole_frames(numbers))

    def _whole_frames(self, numbers: Sequence[int]) -> Iterator[Any]:
        """The frames with these ascending numbers, with their fields merged."""
        reach = int(self._display.interlaced)
        near = {number + step for number in numbers for step in range(-reach, reach + 1)}
        needed = sorted(number for number in near if 0 <= number < self.count())
        decoded, held = zip(needed, map(with_matrix, self._frames(needed)), strict=True), dict[int, Any]()
        for number in numbers:
            while min(number + reach, needed[-1]) not in held:
                held.update([next(decoded)])
            held = {other: frame for other, frame in held.items() if other >= number - reach}
            frame = held[number]
            yield deinterlaced(frame, held.get(number - 1), held.get(number + 1)) if frame.interlaced_frame else frame

    def _frames(self, numbers: Sequence[int]) -> Iterator[Any]:
        """The frames with these ascending numbers. One that does not decode is damage, and a neighbour stands in."""
        pending, frame = list(reversed(numbers)), None
        while pending:
            with closing(self._numbered_from(pending[-1])) as frames:
                for number, frame in frames:
                    if number < pending[-1]:
                        continue
                    while pending and pending[-1] <= number:
                        if pending.pop() < number:
                            self.damage = self.damage or "some frames do not decode"
                        yield frame
                    if not pending or self._keyframe_for(pending[-1]) > number + WORTH_A_SEEK:
                        break
                else:
                    whole = frame is not None and self.path.stat().st_size == self._index.file_size
                    require(whole, f"{self.path} changed while it was read: run again once it is complete.")
                    self.damage = self.damage or "its last frames do not decode"
                    yield from [frame] * len(pending)
                    return

    def _keyframe_for(self, number: int) -> int:
        """The last frame at or before this one to which a seek can go."""
        keyframes = self._index.keyframes
        return keyframes[bisect_right(keyframes, number) - 1]

    def _numbered_from(self, wanted: int) -> Generator[tuple[int, Any], None, None]:
        """(number, frame) pairs from some point at or before frame `wanted`."""
        if keyframe := self._keyframe_for(wanted):
            with open_stream(self.path) as stream:
                if frames := _sought(stream, int(self._index.stamps[keyframe])):
                    yield from self._numbered(stream, frames)
                    return
        with open_stream(self.path) as stream:
            yield from self._numbered(stream, stream.frames())

    def _numbered(self, stream: Stream, frames: Iterator[Any]) -> Iterator[tuple[int, Any]]:
        index = self._index
        for position, frame in enumerate(frames):
            self.damage = self.damage or stream.damage
            yield bisect_left(index.stamps, frame.pts or 0) if index.stamped else position, frame


def _sought(stream: Stream, stamp: int) -> Iterator[Any] | None:
    """The frames from the keyframe with this stamp on, or None if the seek missed: some containers overshoot."""
    try:
        stream.video.container.seek(stamp, stream=stream.video)
    except av.FFmpegError:
        return None
    frames = stream.frames()
    first = next((frame for frame in frames if frame.pts is not None and frame.pts >= stamp), None)
    return chain([first], frames) if first is not None and first.pts == stamp and first.key_frame else None
