"""Soft mattes, and the objects cut out with them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from vos.exports.base import Export, stored
from vos.exports.encoding import PRORES_4444, write_video
from vos.video.base import Video
from vos.video.masks import write_png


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
