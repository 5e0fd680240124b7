"""One pass through the video stream of a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from vos.errors import VosError, require
from vos.video.base import DEFAULT_RATE, require_size
from vos.video.reading import readable

BROADCAST = av.format.Flags.ts_discont | av.format.Flags.no_timestamps
LONGEST_GAP = 10  # seconds; FFmpeg too takes a longer one in a broadcast stream for a join


def open_container(path: Path) -> Any:
    # A playlist posing as a video must not make FFmpeg fetch anything.
    return av.open(f"file:{path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="ignore")


class Stream:
    """What a pass learns on its way, `damage` and `joins`, covers the part that it has read."""

    def __init__(self, path: Path, video: Any) -> None:
        self.path, self.video = path, video
        self.rate: Fraction = video.average_rate or video.guessed_rate or Fraction(DEFAULT_RATE)
        self.broadcast = bool(video.container.format.flags & BROADCAST.value)
        """Whether the format may be cut and joined anywhere, as transport and raw streams are."""
        self.damage: str | None = None
        self.joins: list[int] = []
        """What is added to the timestamps of each recording that was joined to the first."""
        self.starts_between_keyframes = False

    def packets(self) -> Iterator[Any]:
        """Every packet from the current position, with timestamps that run on over joins."""
        time_base, latest, end = self.video.time_base, None, 0
        try:
            for packet in self.video.container.demux(self.video):
                if packet.pts is not None:
                    stamp = packet.pts + (self.joins[-1] if self.joins else 0)
                    # Reordering never shows a keyframe before a frame that is stored ahead of it.
                    if latest is not None and packet.is_keyframe:
                        leaps = self.broadcast and (stamp - latest) * time_base > LONGEST_GAP
                        if stamp < latest or leaps:
                            self.joins.append(end - packet.pts)
                            stamp = end
                    if latest is None or stamp > latest:
                        latest, end = stamp, stamp + (packet.duration or round(1 / (self.rate * time_base)))
                    packet.pts = stamp
                yield packet
        except av.FFmpegError as error:
            self.damage = f"reading stopped early ({error.strerror})"

    def frames(self) -> Iterator[Any]:
        """Every frame that decodes from the current position."""
        shown = False
        for position, packet in enumerate(self.packets()):
            if position == 0:
                self.starts_between_keyframes = self.broadcast and not packet.is_keyframe
            try:
                frames = packet.decode()
            except av.FFmpegError:
                if shown or not self.starts_between_keyframes:
                    self.damage = "some frames do not decode"
                continue
            shown = shown or bool(frames)
            yield from frames

    def first_frame(self) -> Any:
        frame = next(self.frames(), None)
        require(frame is not None, f"No frame of {self.path} decodes: give a complete video file.")
        return frame

    def promised_seconds(self) -> float:
        """How long the header says that the video lasts; 0 if it does not say."""
        video, container = self.video, self.video.container
        if container.format.name == "avi" and video.frames:  # its duration is recomputed from what is left
            return float(video.frames * video.time_base)
        if video.duration:
            return float(video.duration * video.time_base)
        start = float((video.start_time or 0) * video.time_base)
        if tag := video.metadata.get("DURATION"):  # Matroska
            hours, minutes, seconds = map(float, tag.split(":"))
            return 3600 * hours + 60 * minutes + seconds - start
        return (container.duration or 0) / av.time_base - start if len(container.streams) == 1 else 0


@contextmanager
def open_stream(path: Path) -> Iterator[Stream]:
    with readable(path):
        require(path.stat().st_size, f"{path} is empty: copy or download it again.")
    try:
        container = open_container(path)
    except av.FFmpegError as error:
        raise VosError(f"Cannot decode {path} ({error.strerror}): give a complete video file.") from error
    with container:
        videos = [one for one in container.streams.video if not one.disposition & av.stream.Disposition.attached_pic]
        require(videos and videos[0].codec_context, f"{path} has no video that can be decoded: convert it.")
        require_size(path, videos[0].height, videos[0].width)
        videos[0].thread_type = "AUTO"
        yield Stream(path, videos[0])
