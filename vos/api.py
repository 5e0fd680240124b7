"""The Python interface."""

import os
import pickle
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vos.errors import require

if TYPE_CHECKING:
    from vos.pixels.prediction import Identity
    from vos.runs.segmenter import Segmenter
    from vos.seeding.base import Seed
    from vos.video.base import Video


@dataclass(frozen=True)
class Frame:
    index: int
    """The frame's number in the source, from 0."""
    mask: np.ndarray
    """uint8 [H, W] at the frame's full size: 0 is background and objects are 1..N."""
    confidence: float
    """From 0 to 1."""
    objects: tuple["Identity", ...] = ()
    """Those that the default seeder shows on this frame, each with its `id`, `label`, `category` and `score`."""


def segment(
    source: str | os.PathLike[str] | Iterable[np.ndarray],
    overrides: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Iterator[Frame]:
    """Lazily yield the masks of a video, a folder of frames or an iterable of uint8 RGB arrays, in frame order.

    The settings are those of the command line, as keywords (`tracker="objectness"`) or, where a key has dots, in
    `overrides` (`{"seeder.path": "mask.png"}`). Raises `VosError` for bad input.
    """
    from vos.config import build_segmenter, compose, selection_of
    from vos.video.arrays import ArrayVideo, live_videos
    from vos.video.inputs import find_videos

    config = compose("infer", {**(overrides or {}), **settings})
    selection = selection_of(config)
    if not isinstance(source, str | os.PathLike | Sequence | np.ndarray):
        return _frames(build_segmenter(config), live_videos(source, selection), config.trainer)
    videos = find_videos(Path(source).expanduser()) if isinstance(source, str | os.PathLike) else [ArrayVideo(source)]
    require(len(videos) == 1, f"The folder holds {len(videos)} videos: call segment on each.")
    videos[0].selection = selection
    return _frames(build_segmenter(config), videos, config.trainer)


def _frames(segmenter: "Segmenter", videos: Iterable["Video"], trainer: Any) -> Iterator[Frame]:
    from vos.hardware import Hardware, pick_device
    from vos.video.arrays import LiveVideo

    hardware = Hardware.on(pick_device(trainer.accelerator), trainer.precision)
    for video in videos:

        def look_again_if_empty(seed: "Seed", video: "Video" = video) -> None:
            if isinstance(video, LiveVideo) and not seed.labels.any():
                video.coming = iter([])

        segmenter.check(video)
        if video.damage:
            warnings.warn(f"{video.path} is incomplete: {video.damage}.", stacklevel=2)
        yield from _in_order(
            (
                found.index,
                Frame(video.number(found.index), found.labels(video.full_size), found.confidence, found.identities),
            )
            for found in segmenter.segment(video, hardware, look_again_if_empty)
        )


def _in_order(frames: Iterator[tuple[int, Frame]]) -> Iterator[Frame]:
    """Frames that are made before their turn wait on disk so that memory stays flat."""
    waiting: dict[int, tuple[int, int]] = {}
    due = 0
    with tempfile.TemporaryFile() as spool:
        for index, frame in frames:
            if index == due:
                yield frame
                due += 1
            else:
                waiting[index] = spool.seek(0, os.SEEK_END), spool.write(zlib.compress(pickle.dumps(frame), 1))
            while due in waiting:
                offset, length = waiting.pop(due)
                spool.seek(offset)
                yield pickle.loads(zlib.decompress(spool.read(length)))
                due += 1
