"""The tracker's soft maps."""

from pathlib import Path

from vos.exports.base import Export
from vos.video.base import Video


class Mattes(Export):
    """They are written along with the masks."""

    needs_mattes = True

    def paths(self, output: Path, name: str) -> list[Path]:
        return []

    def write(self, output: Path, video: Video) -> None:
        """They are on disk already."""
