"""Which frames a video file has, and when each is shown. Headers' frame counts cannot be trusted."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vos.video.stream import Stream, open_stream

# Containers round their durations, and some count the last frame's while others do not.
DURATION_SLACK = 0.25
# In these, each packet of a progressive video is one frame and bears its timestamp.
PLAIN_CONTAINERS = {"mov,mp4,m4a,3gp,3g2,mj2", "matroska,webm"}
PLAIN_CODECS = {"h264", "hevc", "vp9", "av1", "prores", "dnxhd", "ffv1", "mjpeg"}


class _Entry(NamedTuple):
    stamp: int | None
    duration: int
    keyframe: bool


@dataclass(frozen=True)
class Index:
    time_base: Fraction
    stamps: list[float]
    """Strictly ascending, one a frame."""
    keyframes: list[int]
    """The frames from which decoding can start: 0, and those to which a seek can go."""
    stamped: bool
    """Whether the frames bear these very stamps, so that one can be sought and known by its own."""
    joins: list[Fraction]
    """The seconds that are added to the times of each recording that was joined to the first."""
    damage: str | None
    file_size: int


def index_of(path: Path, first_stamp: int | None, interlaced: bool) -> Index:
    """From the packets, where they leave no doubt, and else by decoding. The arguments describe the first frame."""
    with open_stream(path) as stream:
        codec, container = stream.video.codec_context.codec.canonical_name, stream.video.container.format.name
        plain = container in PLAIN_CONTAINERS and codec in PLAIN_CODECS and not interlaced
        if plain and (entries := _packet_entries(stream)):
            index = _index(stream, entries)
            if index.stamped and not index.damage and index.stamps[0] == first_stamp:
                return index
    with open_stream(path) as stream:
        return _index(stream, [_Entry(frame.pts, frame.duration, frame.key_frame) for frame in stream.frames()])


def _packet_entries(stream: Stream) -> list[_Entry]:
    """In the order of showing; none if a packet is cut short or has no time."""
    entries = []
    for packet in stream.packets():
        if packet.size and not packet.is_discard:
            if packet.is_corrupt or packet.pts is None:
                return []
            entries.append(_Entry(packet.pts, packet.duration or 0, packet.is_keyframe))
    return sorted(entries)


def _index(stream: Stream, entries: list[_Entry]) -> Index:
    time_base, own = stream.video.time_base, [entry.stamp for entry in entries]
    known = [stamp for stamp in own if stamp is not None]
    stamped = known == own and not stream.joins and all(earlier < later for earlier, later in pairwise(known))
    stamps = list[float](known) if stamped else _ascending(own, float(1 / (stream.rate * time_base)))
    seconds = float((stamps[-1] + entries[-1].duration - stamps[0]) * time_base) or float(1 / stream.rate)
    damage = _shortfall(stream, stamps[0], seconds, len(stamps)) or stream.damage
    seekable = stamped and not damage
    keyframes = [number for number, entry in enumerate(entries) if number == 0 or (seekable and entry.keyframe)]
    joins = [join * time_base for join in stream.joins]
    return Index(time_base, stamps, keyframes, stamped, joins, damage, stream.path.stat().st_size)


def _ascending(stamps: list[int | None], step: float) -> list[float]:
    """Stamps in order, with those that repeat or are missing spread between their neighbours or a `step` apart."""
    start = next((stamp for stamp in stamps if stamp is not None), 0)
    filled = list(accumulate(stamps, lambda last, stamp: last if stamp is None else stamp, initial=start))[1:]
    values, numbers = np.unique(np.sort(np.array(filled)), return_index=True)
    end = values[-1] + (len(stamps) - numbers[-1]) * step
    return np.interp(range(len(stamps)), [*numbers, len(stamps)], [*values, end]).tolist()


def _shortfall(stream: Stream, start: float, seconds: float, count: int) -> str | None:
    """How the `count` frames found, which last `seconds` from the stamp `start`, fall short of the header."""
    if stream.broadcast and stream.joins:  # its length is a guess from the first and last timestamps
        return None
    promised = stream.promised_seconds()
    if stream.starts_between_keyframes:  # no player shows what comes before the first keyframe
        promised -= float((start - (stream.video.start_time or 0)) * stream.video.time_base)
    short = promised - seconds > max(DURATION_SLACK, 2 * seconds / count)
    return f"only {seconds:.1f} s of {promised:.1f} s decode" if short else None
