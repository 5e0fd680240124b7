"""Writing a video that keeps its source's timestamps and sound."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from vos.files import atomic
from vos.video.base import DEFAULT_RATE, Video
from vos.video.file import VideoFile, open_container

TICKS = 90_000  # a second; the usual frame rates divide it to within a tick
AUDIO_RATE = 48_000


@dataclass(frozen=True)
class Codec:
    container: str
    name: str
    pixel_format: str
    options: dict[str, str] = field(default_factory=dict)


H264 = Codec("mp4", "libx264", "yuv420p", {"preset": "superfast", "crf": "22"})
PREVIEW = Codec("mp4", "libx264", "yuv420p", {"preset": "veryfast", "crf": "30"})
PRORES_4444 = Codec("mov", "prores_ks", "yuva444p10le", {"profile": "4444", "qscale": "4", "mbs_per_slice": "8"})


def write_video(path: Path, source: Video, frames: Iterable[np.ndarray], codec: Codec = H264) -> None:
    """Encode one RGB or RGBA picture for each frame of `source`."""
    start, last = source.time(0), source.time(len(source) - 1)
    gap = (last - start) / (len(source) - 1) if len(source) > 1 else Fraction(1, DEFAULT_RATE)
    with atomic(path) as partial, av.open(f"file:{partial}", "w", format=codec.container) as container:
        stream: Any = container.add_stream(codec.name, rate=(1 / gap).limit_denominator(1001), options=codec.options)
        stream.pix_fmt, stream.time_base = codec.pixel_format, Fraction(1, TICKS)
        stream.codec_context.time_base = stream.time_base
        stream.codec_context.colorspace = 6  # BT.601, which the conversion from RGB uses
        stream.thread_type = "AUTO"
        sound = None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgba") if pixels.shape[2] == 4 else _subsampled(pixels)
            if sound is None:
                stream.height, stream.width = frame.height, frame.width
                sound = _Sound(container, source, start, last + gap)
            frame.pts, frame.time_base = round((source.time(index) - start) * TICKS), Fraction(1, TICKS)
            container.mux(stream.encode(frame))
            sound.copy_until(source.time(index))
        container.mux(stream.encode())
        if sound:
            sound.finish()


def _subsampled(pixels: np.ndarray) -> Any:
    """RGB as a 4:2:0 frame, with odd sides padded by a pixel. OpenCV converts several times as fast as FFmpeg."""
    even = cv2.copyMakeBorder(pixels, 0, pixels.shape[0] % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
    return av.VideoFrame.from_ndarray(cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420), "yuv420p")


class _Sound:
    """The source's first audio track from `start` to `end`, re-encoded as AAC so that any codec fits the container."""

    def __init__(self, container: Any, source: Video, start: Fraction, end: Fraction) -> None:
        self.container, self.start, self.end = container, start, end
        self.stream: Any = None
        self.frames: Iterator[Any] = iter(())
        if isinstance(source, VideoFile):
            with open_container(source.path) as original:
                tracks = [track for track in original.streams.audio if track.codec_context]
                if tracks:
                    layout = "mono" if tracks[0].channels == 1 else "stereo"
                    self.stream = container.add_stream("aac", rate=AUDIO_RATE, layout=layout)
                    self.frames = self._decode(source.path, tracks[0].index, layout)

    def _decode(self, path: Path, track: int, layout: str) -> Iterator[Any]:
        resampler = av.AudioResampler("fltp", layout, AUDIO_RATE)
        with open_container(path) as original:
            try:
                for frame in original.decode(original.streams[track]):
                    if frame.time is not None and frame.time >= self.end:
                        return
                    if frame.time is not None and frame.time >= self.start:
                        yield from resampler.resample(frame)
            except av.FFmpegError:
                return  # a cut-off file keeps the sound that it has

    def copy_until(self, time: Fraction) -> None:
        for frame in self.frames:
            played = frame.time
            frame.pts = max(0, round((played - self.start) / frame.time_base))
            self.container.mux(self.stream.encode(frame))
            if played >= time:
                return

    def finish(self) -> None:
        if self.stream:
            self.copy_until(self.end + 1)
            self.container.mux(self.stream.encode())
