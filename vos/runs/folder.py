"""A run folder: what it holds, and what may be replaced in it."""

import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vos.errors import VosError, require, require_replaceable
from vos.exports.base import Export
from vos.files import listing, read_json, write_json
from vos.video.base import Video

FORMAT = 1
DONE, NO_OBJECT, INCOMPLETE, FAILED, UNFINISHED = "done", "no object", "incomplete", "failed", "unfinished"


@dataclass
class Record:
    """One video's entry, `records/<video>.json`. It says `UNFINISHED` until all the video's masks are on disk."""

    settings: str
    input: str | None
    status: str = UNFINISHED
    message: str = ""
    frames: int = 0
    seeds: list[dict[str, Any]] = field(default_factory=list)
    cuts: list[int] = field(default_factory=list)
    confidences: list[float] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    """All that was, or was about to be, written for this video, relative to the run folder."""
    scores: dict[str, Any] | None = None
    format: int = FORMAT

    @property
    def finished(self) -> bool:
        return self.status in {DONE, NO_OBJECT, INCOMPLETE}

    @property
    def confidence(self) -> float:
        return round(sum(self.confidences) / max(len(self.confidences), 1), 3)

    def row(self) -> dict[str, Any]:
        """Its line in a table."""
        scores = {key: value for key, value in (self.scores or {}).items() if isinstance(value, float)}
        seconds = round(sum(self.seconds.values()), 3)
        return {
            "status": self.status,
            "frames": self.frames,
            "confidence": self.confidence,
            "seconds": seconds,
            **scores,
        }

    def summary(self) -> dict[str, Any]:
        return {
            "status": self.status,
            **({"message": self.message} if self.message else {}),
            "frames": self.frames,
            "seed_frames": [seed["frame"] for seed in self.seeds],
            "cuts": self.cuts,
            "confidence": self.confidence,
            "seconds": self.seconds,
        }


class RunFolder:
    """`settings` is the fingerprint of all that shapes the masks. Results with different ones never share a folder."""

    def __init__(self, path: Path, settings: str, exports: list[Export], reuse: bool = True) -> None:
        self.path, self.settings, self.exports, self.reuse = path, settings, exports, reuse

    @property
    def mattes(self) -> bool:
        return any(export.needs_mattes for export in self.exports)

    def targets(self, name: str) -> list[Path]:
        streamed = [self.path / folder / name for folder in ["masks", *["mattes"] * self.mattes]]
        return streamed + [path for export in self.exports for path in export.paths(self.path, name)]

    def record(self, name: str) -> Record | None:
        path = self.path / "records" / f"{name}.json"
        if not path.exists():
            return None
        try:
            fields = read_json(path)
            require(fields["format"] <= FORMAT, f"{path} is from a newer release: upgrade, or choose another output=.")
            return Record(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise VosError(f"{path} is not a record of this program: move it, or choose another output=.") from error

    def records(self) -> dict[str, Record]:
        folder = self.path / "records"
        names = [path.stem for path in listing(folder) if path.suffix == ".json"] if folder.is_dir() else []
        return {name: record for name in names if (record := self.record(name))}

    def save(self, name: str, record: Record) -> None:
        write_json(self.path / "records" / f"{name}.json", asdict(record))

    def claim(self, videos: list[Video], inputs: list[Path], overwrite: bool) -> None:
        """Refuse to go on if this run would destroy an input, or replace or mix with other results unasked."""
        require(self.path.is_dir() or not self.path.exists(), f"output={self.path} is a file: name a folder.")
        records, ours = self.records(), {video.name: video for video in videos}
        self._spare(inputs + [video.path for video in videos if video.path], ours, records)
        for name, record in records.items():
            if record.settings != self.settings and self._holds(record):
                require_replaceable(False, overwrite, f"{self.path} holds results made with other settings")
                require(name in ours, f"{self.path} holds {name}, made with other settings: choose another output=.")
        for file in ("summary.json", "metrics.json", "config.yaml", "videos.csv", "report.html"):
            free = not (self.path / file).exists() or (self.path / "records").is_dir()
            require_replaceable(
                free, overwrite, f"{self.path} holds files such as {file} that are not from this command"
            )
        for name, video in ours.items():
            earlier = records.get(name)
            for target in self.targets(name):
                free = (earlier and self._relative(target) in earlier.files) or not target.exists()
                require_replaceable(free, overwrite, f"{target} holds results that are not from this command")
            if earlier and earlier.status not in {FAILED, INCOMPLETE} and self._holds(earlier):
                same = earlier.input == video.content
                require_replaceable(same, overwrite, f"{self.path} holds results for another {name}")

    def reusable(self, video: Video) -> Record | None:
        """The record of an earlier run whose masks still stand."""
        record = self.record(video.name)
        if not (self.reuse and record and record.finished):
            return None
        folders = self.targets(video.name)[: 1 + self.mattes]
        whole = all(folder.is_dir() and len(listing(folder)) >= record.frames for folder in folders)
        return record if whole and (record.settings, record.input) == (self.settings, video.content) else None

    def begin(self, video: Video) -> Record:
        """Clear what an earlier attempt left, and note that this one has started."""
        stale = self._owned(video.name, self.record(video.name))
        record = Record(self.settings, video.content, files=[self._relative(path) for path in stale])
        self.save(video.name, record)
        for path in stale:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        record.files = []
        self.note_targets(video.name, record)
        return record

    def note_targets(self, name: str, record: Record) -> None:
        record.files = sorted({*record.files, *map(self._relative, self.targets(name))})
        self.save(name, record)

    def write_summary(self) -> dict[str, Record]:
        records = {name: record for name, record in self.records().items() if record.settings == self.settings}
        videos = {name: record.summary() for name, record in records.items()}
        write_json(self.path / "summary.json", {"format": FORMAT, "videos": videos})
        return records

    def _relative(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def _holds(self, record: Record) -> bool:
        return any((self.path / file).exists() for file in record.files)

    def _owned(self, name: str, record: Record | None) -> list[Path]:
        listed = [Path(file) for file in (record.files if record else [])]
        inside = [
            self.path / file for file in listed if len(file.parts) == 2 and not file.anchor and ".." not in file.parts
        ]
        return sorted({*self.targets(name), *inside})

    def _spare(self, inputs: list[Path], videos: dict[str, Video], records: dict[str, Record]) -> None:
        replaced = {path.resolve() for name in videos for path in self._owned(name, records.get(name))}
        holders = {path.parent for path in replaced}
        for source in inputs:
            real = source.resolve()
            at_risk = real in holders or replaced.intersection([real, *real.parents])
            require(not at_risk, f"The input {source} lies where this run writes its results: choose another output=.")
