"""A finished video's masks on disk."""

from pathlib import Path

import cv2
import numpy as np

from vos.runs.frames import frame_file
from vos.video.base import Video
from vos.video.images import open_image


class StoredMasks:
    def __init__(self, run: Path, video: Video) -> None:
        self.run, self.video = run, video
        self._areas: dict[int, tuple[tuple[int, ...], dict[int, int]]] = {}

    def __getitem__(self, index: int) -> np.ndarray:
        """uint8 [H, W] labels at full size."""
        return np.asarray(open_image(frame_file(self.run, "masks", self.video, index)))

    def areas(self, index: int) -> dict[int, int]:
        """How many pixels each label has. A file is read again only if it has changed."""
        status = frame_file(self.run, "masks", self.video, index).stat()
        stamp = status.st_ino, status.st_mtime_ns, status.st_size
        if index not in self._areas or self._areas[index][0] != stamp:
            counts = cv2.calcHist([self[index]], [0], None, [256], [0, 256]).ravel()
            self._areas[index] = stamp, {int(label): int(counts[label]) for label in np.flatnonzero(counts) if label}
        return self._areas[index][1]
