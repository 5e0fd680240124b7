"""SegTrack-v2 (Li et al. 2013)."""

from pathlib import Path

import numpy as np

from vos.datasets.base import Benchmark
from vos.files import listing
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import images_in, read_image


class SegTrack(Benchmark):
    """A video's objects keep their ids for `seeder=truth`, and are merged for scoring."""

    layout = "JPEGImages/<video>/ and GroundTruth/<video>/"
    headline = "J"

    def all_videos(self) -> list[Video]:
        return [FrameFolder(folder) for folder in listing(self.expect(self.root / "JPEGImages")) if folder.is_dir()]

    def mask_files(self, video: Video) -> dict[str, Path]:
        """The first object's masks; `read_truth` finds the others' from them."""
        folder = self.expect(self.root / "GroundTruth" / video.name)
        objects = [path for path in listing(folder) if path.is_dir()] or [folder]
        return {path.stem: path for part in reversed(objects) for path in images_in(part)}

    def read_truth(self, path: Path) -> np.ndarray:
        several = path.parents[1] != self.root / "GroundTruth"
        folders = [part for part in listing(path.parents[1]) if part.is_dir()] if several else [path.parent]
        layers = [
            np.uint8(object_id) * (read_image(file).max(axis=2) > 127)
            for object_id, folder in enumerate(folders, 1)
            for file in images_in(folder)
            if file.stem == path.stem
        ]
        return np.maximum.reduce(layers)
