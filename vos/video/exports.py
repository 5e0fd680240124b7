"""What is made from a video's masks once they are on disk."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from vos.video.base import Video
from vos.video.encoding import PRORES_4444, write_video
from vos.video.masks import PALETTE, object_ids, write_png


class Export(ABC):
    needs_mattes = False
    """Whether the run must write soft maps under `mattes/` as well as masks."""

    @abstractmethod
    def paths(self, output: Path, name: str) -> list[Path]:
        """The files and folders that `write` makes for the video called `name`."""

    @abstractmethod
    def write(self, output: Path, video: Video) -> None: ...

    def conclude(self, output: Path, videos: list[Video], records: dict[str, Any]) -> None:  # noqa: B027
        """Write what covers the whole run, once all its videos are through."""


def stored(folder: Path, video: Video) -> Iterator[np.ndarray]:
    """The uint8 [H, W] images that a run wrote for `video` under `folder`, in frame order."""
    for index in range(len(video)):
        with Image.open(folder / video.name / f"{video.stem(index)}.png") as image:
            yield np.asarray(image)


def draw(frame: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A copy of `frame` with each object tinted and outlined."""
    picture = frame.copy()
    for object_id in object_ids(labels):
        colour = np.minimum(2 * PALETTE[object_id].astype(int), 255).tolist()
        mask = (labels == object_id).view(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        area = np.s_[top : top + height, left : left + width]
        tint = np.column_stack([0.65 * np.eye(3), 0.35 * np.array(colour)])
        cv2.copyTo(cv2.transform(picture[area], tint), mask[area], picture[area])
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, colour, max(1, round(max(labels.shape) / 500)))
    return picture


class Overlay(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "overlays" / f"{name}.mp4"]

    def write(self, output: Path, video: Video) -> None:
        pictures = map(draw, video.read(range(len(video)), full=True), stored(output / "masks", video))
        write_video(self.paths(output, video.name)[0], video, pictures)


class Mattes(Export):
    """The tracker's soft maps, which are written along with the masks."""

    needs_mattes = True

    def paths(self, output: Path, name: str) -> list[Path]:
        return []

    def write(self, output: Path, video: Video) -> None:
        """They are on disk already."""


class Cutout(Export):
    """The objects on a clear background, as PNG frames and as ProRes 4444."""

    needs_mattes = True

    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "cutouts" / name, output / "cutout_videos" / f"{name}.mov"]

    def write(self, output: Path, video: Video) -> None:
        folder, movie = self.paths(output, video.name)
        # Faint doubts would show as ghosts, so only the middle of the range stays soft.
        opacity = np.interp(np.arange(256), [32, 223], [0, 255]).round().astype(np.uint8)

        def pictures() -> Iterator[np.ndarray]:
            frames = video.read(range(len(video)), full=True)
            for index, (frame, matte) in enumerate(zip(frames, stored(output / "mattes", video), strict=True)):
                alpha = cv2.LUT(matte, opacity)
                # What is cut away must not stay in the file, under a clear alpha.
                picture = np.dstack([cv2.copyTo(frame, alpha), alpha])
                write_png(folder / f"{video.stem(index)}.png", Image.fromarray(picture))
                yield picture

        write_video(movie, video, pictures(), PRORES_4444)
