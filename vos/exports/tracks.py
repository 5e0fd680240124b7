"""Tracks as a table: a row for each object on each frame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vos.exports.objects import ObjectExport
from vos.exports.spreadsheet import write_table
from vos.video.base import Video

COLUMNS = ["frame", "time", "id", "category", "score", "x", "y", "left", "top", "width", "height", "area"]


class TrackTable(ObjectExport):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "tracks" / f"{name}.csv"]

    def write(self, output: Path, video: Video) -> None:
        write_table(self.paths(output, video.name)[0], COLUMNS, self._rows(output, video))

    def _rows(self, output: Path, video: Video) -> Iterator[list[Any]]:
        for index, sightings in enumerate(self.sightings(output, video)):
            moment = video.number(index), round(float(video.time(index) - video.start_time), 6)
            for one in sightings:
                moments, track = cv2.moments(one.body.view(np.uint8)), one.track
                centre = (round(moments[axis] / moments["m00"] + 0.5, 2) for axis in ("m10", "m01"))
                yield [*moment, track.id, track.category, track.score, *centre, *one.box, np.count_nonzero(one.mask)]
