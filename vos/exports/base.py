"""What is made from a video's masks once they are on disk."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vos.video.base import Video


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
