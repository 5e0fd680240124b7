"""The objects on a clear background, for an editor."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from vos.errors import require
from vos.exports.base import Export, stored
from vos.exports.encoding import FINE_H264, PRORES_4444, VP9_WITH_ALPHA, video_writer
from vos.exports.matting.alpha import Matting
from vos.exports.matting.rim import own_colours, reshaped, shares
from vos.exports.objects import Tracks
from vos.pixels.geometry import resize
from vos.video.base import Video
from vos.video.masks import write_png

CODECS = {"prores": PRORES_4444, "webm": VP9_WITH_ALPHA, "matte": FINE_H264}
WIDEST_CHANGE = 200  # pixels
CONTEXT = 16  # pixels of background round the objects, from which the rim's is estimated


class Cut(NamedTuple):
    picture: np.ndarray
    """uint8 RGBA [H, W, 4], not premultiplied."""
    labels: np.ndarray
    area: tuple[slice, slice]
    """All that is not clear lies in it."""


class Cutout(Export):
    def __init__(self, matting: Matting, grow: int, feather: float, videos: list[str] | str) -> None:
        self.matting, self.grow, self.feather = matting, grow, feather
        self.videos = [videos] if isinstance(videos, str) else list(dict.fromkeys(videos or []))
        for kind in self.videos:
            require(kind in CODECS, f"export.cutout.videos has {kind}, which is not known: use {', '.join(CODECS)}.")
        for key, pixels, least in (("grow", grow, -WIDEST_CHANGE), ("feather", feather, 0)):
            allowed = least <= pixels <= WIDEST_CHANGE
            require(allowed, f"export.cutout.{key}={pixels} is not allowed: give {least} to {WIDEST_CHANGE} pixels.")

    def paths(self, output: Path, name: str) -> list[Path]:
        movies = [output / "cutout_videos" / f"{name}.{CODECS[kind].container}" for kind in self.videos]
        return [output / "cutouts" / name, output / "object_mattes" / name, *movies]

    def write(self, output: Path, video: Video) -> None:
        pictures, mattes, *movies = self.paths(output, video.name)
        object_mattes = _ObjectMattes(mattes, video, Tracks(output, video))
        with ExitStack() as stack:
            writers = {
                kind: stack.enter_context(video_writer(path, video, CODECS[kind]))
                for kind, path in zip(self.videos, movies, strict=True)
            }
            for index, cut in enumerate(self._cuts(output, video)):
                write_png(pictures / f"{video.stem(index)}.png", Image.fromarray(cut.picture))
                object_mattes.write(index, cut)
                for kind, add in writers.items():
                    add(cut.picture[..., 3:].repeat(3, axis=2) if kind == "matte" else cut.picture)

    def _cuts(self, output: Path, video: Video) -> Iterator[Cut]:
        def frames() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return zip(video.originals(range(len(video))), stored(output / "masks", video), strict=True)

        # Matting reads far ahead through equal frames, so decoding twice keeps memory flat.
        for (frame, labels), alpha in zip(frames(), self.matting.alphas(frames()), strict=True):
            yield self._cut(frame, labels, resize(alpha, video.full_size))

    def _cut(self, frame: np.ndarray, labels: np.ndarray, alpha: np.ndarray) -> Cut:
        left, top, width, height = cv2.boundingRect(((alpha > 0) | (labels > 0)).view(np.uint8))
        margin = CONTEXT + max(self.grow, 0) + round(2 * self.feather)
        area = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
        opacity = cv2.convertScaleAbs(reshaped(alpha[area], self.grow, self.feather), alpha=255)
        picture = np.zeros((*labels.shape, 4), np.uint8)
        # What is cut away must not stay in the file, under a clear alpha.
        picture[area] = np.dstack([cv2.copyTo(own_colours(frame[area], alpha[area]), opacity), opacity])
        return Cut(picture, labels, area)


class _ObjectMattes:
    """For each track, an unbroken sequence from the first frame that shows it to the last."""

    def __init__(self, folder: Path, video: Video, tracks: Tracks) -> None:
        self.folder, self.video, self.tracks = folder, video, tracks
        self.last_seen: dict[int, int] = {}
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, index: int, cut: Cut) -> None:
        for label, share in shares(cut.labels[cut.area]):
            track, matte = self.tracks.of(label, self.video.number(index)).id, np.zeros_like(cut.labels)
            for missed in range(self.last_seen.get(track, index) + 1, index):
                self._save(track, missed, matte)
            matte[cut.area] = (share * cut.picture[cut.area][..., 3]).round()
            self._save(track, index, matte)
            self.last_seen[track] = index

    def _save(self, track: int, index: int, matte: np.ndarray) -> None:
        write_png(self.folder / str(track) / f"{self.video.stem(index)}.png", Image.fromarray(matte))
