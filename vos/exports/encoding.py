"""Writing a video that keeps its source's timestamps and sound."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, Interpolation, VideoReformatter

from vos.exports.sound import Sound
from vos.files import atomic
from vos.pixels.geometry import padded
from vos.video.base import DEFAULT_RATE, Video
from vos.video.display import BT601, BT709

TICKS = 90_000  # a second; the usual frame rates divide it to within a tick


@dataclass(frozen=True)
class Codec:
    container: str
    name: str
    pixel_format: str
    options: dict[str, str] = field(default_factory=dict)
    sound: str = "aac"
    matrix: int = BT709
    """BT.601 is for pictures that are only looked at: OpenCV converts to it several times as fast as FFmpeg."""


H264 = Codec("mp4", "libx264", "yuv420p", {"preset": "superfast", "crf": "22"}, matrix=BT601)
PREVIEW = Codec("mp4", "libx264", "yuv420p", {"preset": "veryfast", "crf": "30"}, matrix=BT601)
FINE_H264 = Codec("mp4", "libx264", "yuv420p", {"preset": "veryfast", "crf": "12"})
PRORES_4444 = Codec("mov", "prores_ks", "yuva444p10le", {"profile": "4444", "qscale": "4", "mbs_per_slice": "8"})
VP9_WITH_ALPHA = Codec(
    "webm", "libvpx-vp9", "yuva420p", {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6"}, "libopus"
)


def write_video(path: Path, source: Video, frames: Iterable[np.ndarray], codec: Codec = H264) -> None:
    """Encode one RGB or RGBA picture for each frame of `source`."""
    with video_writer(path, source, codec) as add:
        for pixels in frames:
            add(pixels)


@contextmanager
def video_writer(path: Path, source: Video, codec: Codec) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that takes the picture for each frame of `source` in turn."""
    with atomic(path) as partial, av.open(f"file:{partial}", "w", format=codec.container) as container:
        encoder = _Encoder(container, source, codec)
        yield encoder.add
        encoder.finish()


def frame_gap(video: Video) -> Fraction:
    """The mean time between two of the video's selected frames, in seconds."""
    count = len(video)
    return (video.time(count - 1) - video.time(0)) / (count - 1) if count > 1 else Fraction(1, DEFAULT_RATE)


class _Encoder:
    def __init__(self, container: Any, source: Video, codec: Codec) -> None:
        self.container, self.source, self.codec = container, source, codec
        self.start, gap = source.time(0), frame_gap(source)
        self.stream = container.add_stream(codec.name, rate=(1 / gap).limit_denominator(1001), options=codec.options)
        self.stream.pix_fmt, self.stream.thread_type = codec.pixel_format, "AUTO"
        self.stream.time_base = self.stream.codec_context.time_base = Fraction(1, TICKS)
        self._tag(self.stream.codec_context)
        self.sound = Sound(container, codec.sound, source, self.start, source.time(len(source) - 1) + gap)
        self.converter, self.count, self.stamp = VideoReformatter(), 0, -1

    def _tag(self, target: Any) -> None:
        """Most codecs take their tags from the stream, but ProRes takes them from each frame."""
        target.colorspace, target.color_range = self.codec.matrix, ColorRange.MPEG
        target.color_primaries, target.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def _frame(self, pixels: np.ndarray) -> Any:
        if self.codec.pixel_format == "yuv420p":  # H.264 needs even sides
            pixels = padded(pixels, 2)
        if self.codec.matrix == BT601:
            return av.VideoFrame.from_ndarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420), "yuv420p")
        return self.converter.reformat(
            av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24"),
            format=self.codec.pixel_format,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.BILINEAR | Interpolation.ACCURATE_RND,
        )

    def add(self, pixels: np.ndarray) -> None:
        frame, time = self._frame(pixels), self.source.time(self.count)
        if self.count == 0:
            self.stream.height, self.stream.width = frame.height, frame.width
        self._tag(frame)
        self.count, self.stamp = self.count + 1, max(round((time - self.start) * TICKS), self.stamp + 1)
        frame.pts, frame.time_base = self.stamp, Fraction(1, TICKS)
        self.container.mux(self.stream.encode(frame))
        self.sound.copy_until(time)

    def finish(self) -> None:
        self.container.mux(self.stream.encode())
        self.sound.finish()
