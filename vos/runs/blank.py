"""A run with empty masks, for videos whose objects will be drawn."""

from pathlib import Path

import numpy as np

from vos.runs.faults import fault_of_one
from vos.runs.folder import RunFolder
from vos.runs.frames import frame_file
from vos.runs.record import NO_OBJECT, Records
from vos.video.base import Video
from vos.video.masks import write_mask

BLANK = "blank"


def takes_blanks(path: Path) -> bool:
    """Whether this folder holds no run, or one that began blank."""
    return all(record.settings == BLANK for record in Records(path).records().values())


def write_blanks(path: Path, videos: list[Video]) -> None:
    """Those that the folder has already stay as they are."""
    folder = RunFolder(path, BLANK, {}, reuse=True, overwrite=False)
    new = [video for video in videos if not ((record := folder.record(video.name)) and record.finished)]
    if new:
        folder.claim(new, [])
    for video in new:
        try:
            _write_blank(folder, video)
        except Exception as error:  # one bad video must not cost the others
            if len(videos) == 1:
                raise
            folder.fail(video, fault_of_one(error))


def _write_blank(folder: RunFolder, video: Video) -> None:
    count, empty = len(video), np.zeros(video.full_size, np.uint8)
    record = folder.begin(video)
    write_mask(first := frame_file(folder.path, "masks", video, 0), empty)
    picture = first.read_bytes()
    for index in range(1, count):
        frame_file(folder.path, "masks", video, index).write_bytes(picture)
    record.status, record.message = NO_OBJECT, "No object has been drawn."
    record.frames, record.confidences = count, [1.0] * count
    record.seeds = [{"frame": video.number(0), "confidence": 1.0, "reason": "its objects are drawn, not found"}]
    folder.save(video.name, record)
