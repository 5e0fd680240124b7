"""What a run folder knows about each of its videos."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vos.errors import VosError, require
from vos.files import listing, read_json, write_json

FORMAT = 2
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
    frame_scores: list[dict[str, Any]] = field(default_factory=list)
    """`frame`, `J` and `F` for each frame that has a true mask."""
    code: str = ""
    """A fingerprint of the release that made the masks."""
    source: str | None = None
    """The input's absolute path."""
    objects: list[dict[str, Any]] = field(default_factory=list)
    """Each track's `id`, its `label` in the masks from frame `first` to frame `last`, its `category` and its `score`.
    If this is empty, each label in the masks is one object."""
    candidates: list[dict[str, Any]] = field(default_factory=list)
    """Proposals that were passed over: `frame`, `box` in full-size pixels, `score` and `reason`."""
    fixes: list[dict[str, Any]] = field(default_factory=list)
    """The corrections that stand, oldest first."""
    exports: dict[str, Any] = field(default_factory=dict)
    """The settings of each export that has been asked for."""
    export_files: dict[str, list[str]] = field(default_factory=dict)
    """Which of the `files` each of them has."""
    stale: list[str] = field(default_factory=list)
    """Those exports that have yet to be written for the present masks."""
    fault: str = ""
    """What the last command could not do for this video. It leaves finished masks standing."""
    format: int = FORMAT

    @property
    def finished(self) -> bool:
        return self.status in {DONE, NO_OBJECT, INCOMPLETE}

    @property
    def faulty(self) -> bool:
        return self.status in {FAILED, INCOMPLETE} or bool(self.fault)

    @property
    def remarks(self) -> str:
        return f"{self.message} {self.fault}".strip()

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
            **({"message": self.remarks} if self.remarks else {}),
            "frames": self.frames,
            "seed_frames": [seed["frame"] for seed in self.seeds],
            "cuts": self.cuts,
            "confidence": self.confidence,
            "seconds": self.seconds,
            **({"fixes": len(self.fixes)} if self.fixes else {}),
        }


class Records:
    """The records of the run folder at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def record_file(self, name: str) -> Path:
        return self.path / "records" / f"{name}.json"

    def record(self, name: str) -> Record | None:
        path = self.record_file(name)
        if not path.exists():
            return None
        try:
            fields = read_json(path)
            require(fields["format"] <= FORMAT, f"{path} is from a newer release: upgrade, or choose another output=.")
            return Record(**fields) if fields["format"] > 1 else self._from_format_1(Record(**fields))
        except (ValueError, TypeError, KeyError) as error:
            raise VosError(f"{path} is not a record of this program: move it, or choose another output=.") from error

    def _from_format_1(self, record: Record) -> Record:
        """It listed an export's files, but not its name."""
        names = {"overlays": "overlay", "cutouts": "cutout"} | {
            name: name for name in ("mattes", "coco", "youtube_vis")
        }
        folders = {file.partition("/")[0] for file in record.files}
        record.exports = {name: {} for folder, name in names.items() if folder in folders}
        record.exports |= {"report": {}} if (self.path / "report.html").exists() else {}
        return record

    def names(self) -> list[str]:
        folder = self.path / "records"
        return [path.stem for path in listing(folder) if path.suffix == ".json"] if folder.is_dir() else []

    def records(self) -> dict[str, Record]:
        return {name: record for name in self.names() if (record := self.record(name))}

    def save(self, name: str, record: Record) -> None:
        write_json(self.record_file(name), asdict(record) | {"format": FORMAT})

    def relative(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()

    def inside(self, files: Iterable[str]) -> list[Path]:
        """Those of a record's files that lie in the run's folders. A record is not trusted with any other."""
        paths = map(Path, files)
        return [
            self.path / path for path in paths if len(path.parts) >= 2 and not path.anchor and ".." not in path.parts
        ]
