"""A video file, decoded with PyAV."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np

from vos.errors import VosError, require
from vos.files import content_digest
from vos.pixels.geometry import Size
from vos.video.base import DEFAULT_RATE, Video, require_size

# Containers round their durations, and some count the last frame's while others do not.
DURATION_SLACK = 0.25


def open_container(path: Path) -> Any:
    # A playlist posing as a video must not make FFmpeg fetch anything.
    return av.open(f"file:{path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="ignore")


@dataclass
class _Index:
    """What one pass through the file found. Headers' frame counts cannot be trusted."""

    time_base: Fraction
    rate: Fraction
    stamps: list[int] = field(default_factory=list)
    keyframes: list[int] = field(default_factory=list)
    ordered: bool = True


class VideoFile(Video):
    path: Path

    def __init__(self, path: Path, name: str | None = None) -> None:
        super().__init__(name or path.stem)
        self.path = path

    @cached_property
    def content(self) -> str:
        return content_digest([self.path])

    def time(self, index: int) -> Fraction:
        found, number = self._index, self.number(index)
        return found.stamps[number] * found.time_base if found.ordered else number / found.rate

    def rough_length(self) -> int:
        try:
            with self._stream() as stream:
                return round(_promised_seconds(stream) * (stream.average_rate or DEFAULT_RATE))
        except VosError:
            return 0

    @contextmanager
    def _stream(self) -> Iterator[Any]:
        require(self.path.stat().st_size, f"{self.path} is empty: copy or download it again.")
        try:
            container = open_container(self.path)
        except av.FFmpegError as error:
            raise VosError(f"Cannot decode {self.path} ({error.strerror}): give a complete video file.") from error
        with container:
            streams = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
            require(streams and streams[0].codec_context, f"{self.path} has no video that can be decoded: convert it.")
            require_size(self.path, streams[0].height, streams[0].width)
            streams[0].thread_type = "AUTO"
            yield streams[0]

    def _frames(self, stream: Any) -> Iterator[Any]:
        """Every frame that decodes from the current position."""
        try:
            for packet in stream.container.demux(stream):
                try:
                    yield from packet.decode()
                except av.InvalidDataError:
                    self.damage = "some frames do not decode"
        except av.FFmpegError as error:
            self.damage = f"reading stopped early ({error.strerror})"

    @cached_property
    def _index(self) -> _Index:
        with self._stream() as stream:
            index = _Index(stream.time_base, stream.average_rate or stream.guessed_rate or Fraction(DEFAULT_RATE))
            end = 0
            for frame in self._frames(stream):
                if frame.key_frame:
                    index.keyframes.append(len(index.stamps))
                index.ordered &= frame.pts is not None
                index.stamps.append(frame.pts or 0)
                end = max(end, (frame.pts or 0) + frame.duration)
            require(index.stamps, f"No frame of {self.path} decodes: give a complete video file.")
            index.ordered &= all(earlier < later for earlier, later in pairwise(index.stamps))
            found = (end - min(index.stamps)) * index.time_base or len(index.stamps) / index.rate
            promised = _promised_seconds(stream)
            if promised - found > max(DURATION_SLACK, float(2 * found / len(index.stamps))):
                self.damage = f"only {float(found):.1f} s of {promised:.1f} s decode"
        return index

    def count(self) -> int:
        return len(self._index.stamps)

    def _size(self) -> Size:
        with self._stream() as stream:
            frame = next(self._frames(stream), None)
            if frame is None:
                raise VosError(f"No frame of {self.path} decodes: give a complete video file.")
            size = frame.height, round(frame.width * (stream.sample_aspect_ratio or 1))
            return size[::-1] if _quarter_turns(frame) % 2 else size

    def _decode(self, numbers: Sequence[int], size: Size) -> Iterator[np.ndarray]:
        keyframes, pending = self._index.keyframes, list(reversed(numbers))
        scaler = av.video.reformatter.VideoReformatter()
        while pending:
            with closing(self._numbered_from(pending[-1])) as frames:
                for number, frame in frames:
                    if number != pending[-1]:
                        continue
                    yield _upright(scaler, frame, size)
                    pending.pop()
                    if not pending or bisect_right(keyframes, pending[-1]) > bisect_right(keyframes, number + 16):
                        break  # done, or a seek is quicker than decoding on
                else:
                    raise VosError(f"{self.path} changed while it was read: run again once it is complete.")

    def _numbered_from(self, wanted: int) -> Any:
        """(number, frame) pairs from some point at or before frame `wanted`."""
        index = self._index
        if index.ordered and not self.damage and bisect_right(index.keyframes, wanted) > 1:
            with self._stream() as stream:
                keyframe = index.keyframes[bisect_right(index.keyframes, wanted) - 1]
                if (yield from self._after_seek(stream, keyframe)):
                    return
        with self._stream() as stream:
            yield from enumerate(self._frames(stream))

    def _after_seek(self, stream: Any, keyframe: int) -> Any:
        """Yield (number, frame) from `keyframe` on, and return whether the seek landed: some containers overshoot."""
        stamp = self._index.stamps[keyframe]
        try:
            stream.container.seek(stamp, stream=stream)
            frames = stream.container.decode(stream)
            first = next((frame for frame in frames if frame.pts is not None and frame.pts >= stamp), None)
        except av.FFmpegError:
            return False
        if first is None or first.pts != stamp or not first.key_frame:
            return False
        yield keyframe, first
        yield from enumerate(frames, keyframe + 1)
        return True


def _promised_seconds(stream: Any) -> float:
    """How long the header says that the video lasts; 0 if it does not say."""
    container = stream.container
    if container.format.name == "avi" and stream.frames:  # its duration is recomputed from what is left
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    start = float((stream.start_time or 0) * stream.time_base)
    if tag := stream.metadata.get("DURATION"):  # Matroska
        hours, minutes, seconds = map(float, tag.split(":"))
        return 3600 * hours + 60 * minutes + seconds - start
    return (container.duration or 0) / av.time_base - start if len(container.streams) == 1 else 0


def _quarter_turns(frame: Any) -> int:
    return round(frame.rotation / 90) % 4


def _upright(scaler: Any, frame: Any, size: Size) -> np.ndarray:
    turns = _quarter_turns(frame)
    height, width = size[::-1] if turns % 2 else size
    pixels = scaler.reformat(frame, width=width, height=height, format="rgb24").to_ndarray()
    return np.ascontiguousarray(np.rot90(pixels, turns))
