"""DAVIS (Perazzi et al. 2016; Pont-Tuset et al. 2017)."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from vos.datasets.base import Benchmark
from vos.errors import require
from vos.files import read_rows
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import images_in
from vos.video.masks import read_mask


class Davis2016(Benchmark):
    """One object a video. Reads the 2016 download, and the 2016 split inside the 2017 download."""

    layout = "JPEGImages/480p/<video>/, Annotations/480p/<video>/ and ImageSets/"
    annotations = "Annotations"

    def __init__(self, root: str, split: str = "val", resolution: str = "480p", **options: Any) -> None:
        super().__init__(root, **options)
        self.split, self.resolution = split, resolution

    def list_files(self) -> list[Path]:
        return [self.root / "ImageSets" / folder / f"{self.split}.txt" for folder in (self.resolution, "2016")]

    def all_videos(self) -> list[Video]:
        candidates = self.list_files()
        rows = read_rows(self.expect(next((path for path in candidates if path.exists()), candidates[0])))
        entries = (PurePosixPath(row[0].replace("\\", "/")) for row in rows)
        names = dict.fromkeys(entry.parent.name if entry.suffix else entry.name for entry in entries)
        return [FrameFolder(self.expect(self.root / "JPEGImages" / self.resolution / name), name) for name in names]

    def mask_files(self, video: Video) -> dict[str, Path]:
        folder = self.expect(self.root / self.annotations / self.resolution / video.name)
        return {path.stem: path for path in images_in(folder)}

    def read_truth(self, path: Path) -> np.ndarray:
        return (read_mask(path, void=1) > 0).astype(np.uint8)

    def scored(self, video: Video) -> list[int]:
        """All but the video's first and last frames."""
        assert isinstance(video, FrameFolder)
        inner = [index for index in range(len(video)) if 0 < video.number(index) < len(video.files) - 1]
        missing = set(inner) - set(self.annotated(video))
        require(
            not missing, f"{video.name} has no true mask for {video.stem(min(missing, default=0))}: unpack DAVIS again."
        )
        return inner
