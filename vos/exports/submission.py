"""The archive that DAVIS's evaluation server takes: `<video>/<frame>.png` for every frame."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

from vos.exports.base import Export
from vos.files import atomic, listing
from vos.video.base import Video


class Submission(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return []

    def write(self, output: Path, video: Video) -> None:
        """There is one archive for the whole run."""

    def conclude(self, output: Path, videos: list[Video], records: dict[str, Any]) -> None:
        with atomic(output / "submission.zip") as partial, ZipFile(partial, "w") as archive:
            for video in (video for video in videos if records[video.name].finished):
                for mask in listing(output / "masks" / video.name):
                    archive.write(mask, f"{video.name}/{mask.name}")
