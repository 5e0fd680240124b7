"""Frames for 3D reconstruction, with masks that keep COLMAP's keypoints off the objects."""

from pathlib import Path

import numpy as np
from PIL import Image

from vos.errors import require
from vos.exports.base import Export, stored
from vos.exports.frames import write_frames
from vos.pixels.geometry import distance_to
from vos.video.base import Video
from vos.video.masks import write_png


class Colmap(Export):
    """`margin` is a share of the frame's longer side."""

    def __init__(self, margin: float) -> None:
        require(0 <= margin < 1, f"export.colmap.margin={margin} is not allowed: give a share of the frame, below 1.")
        self.margin = margin

    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "colmap" / name / "images", output / "colmap" / name / "masks"]

    def write(self, output: Path, video: Video) -> None:
        images, masks = self.paths(output, video.name)
        names = [f"{video.stem(index)}.jpg" for index in range(len(video))]
        write_frames(video, [images / name for name in names])
        for name, labels in zip(names, stored(output / "masks", video), strict=True):
            scenery = distance_to(labels > 0) > np.ceil(self.margin * max(labels.shape))
            write_png(masks / f"{name}.png", Image.fromarray(scenery * np.uint8(255)))
