"""A user's own videos or photos, with their masks."""

from pathlib import Path

from vos.datasets.base import Benchmark
from vos.datasets.examples import Split, hold_out
from vos.files import listing
from vos.video.base import Video
from vos.video.images import images_in
from vos.video.inputs import find_videos
from vos.video.naming import match_frames

SOURCES = ("videos", "images", "frames", "jpegimages")
MASKS = ("masks", "annotations", "labels")


class Folder(Benchmark):
    layout = (
        "videos/ or images/ (videos, folders of frames, or photos) and masks/ (<video>/<frame>.png, or <photo>.png)"
    )

    def _part(self, names: tuple[str, ...]) -> Path:
        found = (path for path in listing(self.root) if path.name.lower() in names and path.is_dir())
        return self.expect(next(found, self.root / names[0]))

    def all_videos(self) -> list[Video]:
        return find_videos(self._part(SOURCES))

    def mask_files(self, video: Video) -> dict[str, Path]:
        masks = self._part(MASKS)
        folder = masks if video.path == self._part(SOURCES) else self.expect(masks / video.name)
        return {video.name_of(number): path for number, path in match_frames(images_in(folder), video).items()}

    def split_for_training(self) -> Split:
        return hold_out(self.examples_by_video(), str(self.root))
