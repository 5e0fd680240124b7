"""Keeping a video's exports and scores in step with its masks."""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from vos.datasets.base import Benchmark
from vos.exports.base import Export
from vos.files import remove
from vos.runs.faults import fault_of_one
from vos.runs.frame_scores import score_frames
from vos.runs.frames import frame_file, write_hard_matte
from vos.runs.record import Record, Records
from vos.timing import stage
from vos.video.base import Video

PICTURES = {"frames", "images"}  # folders of the video's own frames, which outlast a change of its masks


@dataclass(frozen=True)
class Wanted:
    export: Export
    settings: dict[str, Any]
    """What it was built from. A record keeps them, to write it again after a fix."""


Exports = dict[str, Wanted]


def needs_mattes(exports: Exports) -> bool:
    return any(wanted.export.needs_mattes for wanted in exports.values())


def targets(output: Path, name: str, exports: Exports) -> list[Path]:
    """All that is written for the video called `name`, its masks first."""
    streamed = [output / folder / name for folder in ["masks", *["mattes"] * needs_mattes(exports)]]
    return streamed + [path for wanted in exports.values() for path in wanted.export.paths(output, name)]


def export_and_score(
    folder: Records, video: Video, record: Record, exports: Exports, benchmark: Benchmark | None
) -> None:
    """Write what is missing or stale, and save the record. A step that fails is noted there, and stops no other."""
    paths = {name: wanted.export.paths(folder.path, video.name) for name, wanted in exports.items()}
    due = [
        name
        for name, wanted in exports.items()
        if name in record.stale or record.exports.get(name) != wanted.settings or not all(map(Path.exists, paths[name]))
    ]
    reshaped = [name for name in due if record.exports.get(name, exports[name].settings) != exports[name].settings]
    before = set(chain(*record.export_files.values()))
    record.export_files |= {name: list(map(folder.relative, paths[name])) for name in exports}
    for path in folder.inside(before - set(chain(*record.export_files.values()))):
        remove(path)  # other settings wrote it, and it would not follow a fix
    record.exports |= {name: wanted.settings for name, wanted in exports.items()}
    record.stale, record.fault = sorted({*record.stale, *due}), ""
    record.files = sorted({*record.files, *map(folder.relative, targets(folder.path, video.name, exports))})
    folder.save(video.name, record)
    for name in due:
        for path in paths[name]:
            if name in reshaped or not PICTURES & set(path.relative_to(folder.path).parts) - {video.name}:
                remove(path)
    if needs_mattes(exports):
        _fill_mattes(folder.path, video)
    faults = []
    for name in due:
        try:
            with stage("export"):
                exports[name].export.write(folder.path, video)
            record.stale.remove(name)
            folder.save(video.name, record)
        except Exception as error:
            faults.append(f"The masks are written, but export={name} failed: {fault_of_one(error)}")
    if benchmark:
        try:
            with stage("score"):
                record.scores = benchmark.score_folder(video, folder.path / "masks")
                record.frame_scores = score_frames(folder.path, video, benchmark)
        except Exception as error:
            faults.append(fault_of_one(error))
    record.fault = " ".join(faults)
    folder.save(video.name, record)


def _fill_mattes(output: Path, video: Video) -> None:
    """Soft maps come only from tracking. Masks that were made without them, and must stay, get hard ones."""
    for index in range(len(video)):
        if not (matte := frame_file(output, "mattes", video, index)).exists():
            write_hard_matte(matte, frame_file(output, "masks", video, index))
