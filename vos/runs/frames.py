"""The files that a run has for each frame."""

from pathlib import Path

import numpy as np
from PIL import Image

from vos.video.base import Video
from vos.video.images import open_image
from vos.video.masks import write_png


def frame_file(folder: Path, kind: str, video: Video, index: int) -> Path:
    """Where a run folder, or a mirror of one, has this frame of `masks` or `mattes`."""
    return folder / kind / video.name / f"{video.stem(index)}.png"


def write_hard_matte(path: Path, mask: Path) -> None:
    write_png(path, Image.fromarray((np.asarray(open_image(mask)) > 0) * np.uint8(255)))
