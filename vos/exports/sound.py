"""Carrying a source's sound into a video that is made from it."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np

from vos.video.base import Video
from vos.video.file import VideoFile
from vos.video.stream import open_container

log = logging.getLogger(__name__)

RATE = 48_000
SLACK = RATE // 25  # samples; sound that strays less from its timestamps runs on unbroken


class Sound:
    """The source's first audio track from `start` to `end`, encoded anew so that any codec fits the container.

    Gaps become silence and overlaps are cut, so it stays in step with the pictures whatever its timestamps do.
    """

    def __init__(self, container: Any, codec: str, source: Video, start: Fraction, end: Fraction) -> None:
        self.container, self.start, self.length = container, start, round((end - start) * RATE)
        self.written = 0
        self.stream: Any = None
        self.pieces: Iterator[tuple[float, np.ndarray]] = iter(())
        if isinstance(source, VideoFile) and (track := _first_track(source.path)):
            self.stream = container.add_stream(codec, rate=RATE, layout=track[1])
            self.pieces = _joined(_resampled(_decoded(source.path, track[0]), track[1]), source.joins, float(start))

    def copy_until(self, time: Fraction) -> None:
        self._fill(min(round((time - self.start) * RATE), self.length))

    def finish(self) -> None:
        if self.stream:
            self._fill(self.length)
            self.container.mux(self.stream.encode())

    def _fill(self, count: int) -> None:
        while self.written < count and (piece := next(self.pieces, None)):
            time, samples = piece
            late = round((time - self.start) * RATE) - self.written
            if abs(late) > SLACK or not self.written:
                for _ in range(min(late, self.length - self.written) // SLACK):
                    self._write(np.zeros((len(samples), SLACK), np.float32))
                samples = np.pad(samples, [(0, 0), (late % SLACK, 0)]) if late > 0 else samples[:, -late:]
            self._write(samples)

    def _write(self, samples: np.ndarray) -> None:
        samples = np.ascontiguousarray(samples[:, : self.length - self.written])
        if samples.size:
            frame = av.AudioFrame.from_ndarray(samples, "fltp", self.stream.layout.name)
            frame.sample_rate, frame.pts, frame.time_base = RATE, self.written, Fraction(1, RATE)
            self.written += frame.samples
            self.container.mux(self.stream.encode(frame))


def _first_track(path: Path) -> tuple[int, str] | None:
    """The first track that decodes, and the layout to write it in."""
    with open_container(path) as original:
        tracks = [(track.index, track.codec_context) for track in original.streams.audio]
    for track, decoder in tracks:
        if decoder and (frame := next(_decoded(path, track), None)):
            return track, "mono" if frame.layout.nb_channels == 1 else "stereo"
    if tracks:
        log.warning(f"The sound of {path} does not decode, so it is left out: convert it to AAC to keep it.")
    return None


def _decoded(path: Path, track: int) -> Iterator[Any]:
    with open_container(path) as original:
        try:
            for packet in original.demux(original.streams[track]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    continue  # a player too goes on after a bad packet
        except av.FFmpegError:
            return  # a cut-off file keeps the sound that it has


def _resampled(frames: Iterator[Any], layout: str) -> Iterator[tuple[float | None, np.ndarray]]:
    """Pieces float32 [channels, N] at `RATE`, each with its own time if it has one."""
    for _, alike in groupby(frames, lambda frame: (frame.format.name, frame.layout.name, frame.sample_rate)):
        resampler = av.AudioResampler("fltp", layout, RATE)
        for frame in alike:
            time = frame.time
            if pieces := [piece.to_ndarray() for piece in resampler.resample(frame)]:
                yield time, np.hstack(pieces)
        yield from ((None, piece.to_ndarray()) for piece in resampler.resample(None))


def _joined(
    pieces: Iterator[tuple[float | None, np.ndarray]], joins: list[Fraction], expected: float
) -> Iterator[tuple[float, np.ndarray]]:
    """Each piece at the time that the pictures of its recording have. A leap of its own times shows a join."""
    offset, begun, later = 0.0, False, [float(join) for join in joins]
    for time, samples in pieces:
        if time is not None:
            if later and begun and abs(time + later[0] - expected) < abs(time + offset - expected):
                offset = later.pop(0)
            expected, begun = time + offset, True
        yield expected, samples
        expected += samples.shape[1] / RATE
