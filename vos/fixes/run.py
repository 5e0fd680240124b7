"""A finished run, opened again."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vos.errors import VosError, require
from vos.fixes.draft import undo
from vos.fixes.editor import Editor, Progress
from vos.fixes.fix import Fix
from vos.fixes.masks import StoredMasks
from vos.fixes.objects import Objects
from vos.fixes.origin import Origin
from vos.reporting.summary import conclude, write_metrics, write_summary
from vos.runs.exporting import Exports, export_and_score, targets
from vos.runs.faults import fault_of_one
from vos.runs.folder import require_own, source_of, spare
from vos.runs.lock import locked
from vos.runs.record import Record, Records

log = logging.getLogger(__name__)


def _silent(through: int, total: int) -> None:
    """No progress is shown."""


class Run:
    """Every `video` is a name, which a run of one video does not need."""

    def __init__(self, path: Path, origin: Origin, overwrite: bool = False) -> None:
        self.path, self.origin, self.overwrite, self.folder = path, origin, overwrite, Records(path)
        self._opened: dict[tuple[str, str | None], StoredMasks] = {}
        self._opening = threading.Lock()

    @property
    def videos(self) -> list[str]:
        return self.folder.names()

    def objects(self, video: str | None = None) -> list[dict[str, Any]]:
        """Each one's `id`, `label`, `category`, `score`, and `first` and `last` frames."""
        name = self.pick(video)
        return [asdict(one) for one in Objects(self.record(name), self.masks(name)).all]

    def mask(self, frame: int, video: str | None = None) -> np.ndarray:
        """uint8 [H, W] labels of the frame with this number."""
        masks = self.masks(self.pick(video))
        return masks[masks.video.index_of(frame)]

    def fix(self, video: str | None = None, **fix: Any) -> dict[str, Any]:
        """Correct one object, as `Fix` describes, and bring exports and scores along. Returns the fix's entry."""
        return self.apply(Fix(**fix), video)

    def apply(
        self, fix: Fix, video: str | None = None, progress: Progress = _silent, exports: bool = True
    ) -> dict[str, Any]:
        """Without `exports`, they and the scores wait for the next `export`."""
        name = self.pick(video)
        with self._changing(name, exports) as record:
            masks = self.masks(name)
            record.source = source_of(masks.video)
            return Editor(self.origin, masks, record, fix).apply(progress)

    def undo(self, video: str | None = None, exports: bool = True) -> dict[str, Any]:
        """Take back the video's last fix. Returns that fix's entry."""
        name = self.pick(video)
        with self._changing(name, exports) as record:
            require(record.fixes, f"{name} has no fix to undo.")
            undo(self.path, name, record)
            return record.fixes[-1]

    def export(self, *names: str, video: str | None = None) -> None:
        """Add these exports, to every finished video unless one is named. With none, bring the run's own up to date."""
        self.write(self.origin.exports({name: {} for name in names}), None if video is None else [self.pick(video)])

    def write(self, exports: Exports, videos: list[str] | None = None, progress: Progress = _silent) -> None:
        with locked(self.path):
            names = videos or [name for name, record in self.folder.records().items() if record.finished]
            require(names, f"{self.path} has no finished video: run `vos infer` again first.")
            self._catch_up(names, exports, progress)

    def pick(self, video: str | None) -> str:
        names = self.videos
        if video is None and len(names) == 1:
            return names[0]
        choices = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
        require(video is not None, f"{self.path} holds {len(names)} videos: add video= with one of {choices}.")
        require(str(video) in names, f"{self.path} has no video {video}: choose from {choices}.")
        return str(video)

    def record(self, name: str) -> Record:
        record = self.folder.record(name)
        if not (record and record.finished):
            reason = f" ({record.message})" if record and record.message else ""
            raise VosError(f"{name} did not finish{reason}: run `vos infer` again first.")
        return record

    def masks(self, name: str) -> StoredMasks:
        record = self.record(name)
        with self._opening:
            if (name, record.input) not in self._opened:
                masks = StoredMasks(self.path, self.origin.video(name, record))
                fits = len(masks.video) == record.frames and masks[0].shape == masks.video.full_size
                require(fits, f"The masks of {name} do not fit its frames as they are read now: run `vos infer` again.")
                self._opened[name, record.input] = masks
            return self._opened[name, record.input]

    @contextmanager
    def _changing(self, name: str, exports: bool) -> Iterator[Record]:
        with locked(self.path):
            yield self.record(name)
            write_summary(self.path, self.folder.records())
            if exports:
                try:
                    self._catch_up([name], {}, _silent)
                except VosError as error:
                    raise VosError(f"The change is made, but `vos export` must finish it. {error}") from error

    def _catch_up(self, names: list[str], added: Exports, progress: Progress) -> None:
        faults: dict[str, str] = {}
        written: Exports = {}
        for through, name in enumerate(names):
            progress(through, len(names))
            try:
                written |= self._export(name, added)
                faults[name] = self.record(name).fault
            except Exception as error:  # one bad video must not cost the others
                faults[name] = fault_of_one(error)
        records = self.folder.records()
        write_summary(self.path, records)
        scored = [record.scores for record in records.values()]
        if all(scored) and not (self.path / "metrics.json").exists() and (benchmark := self.origin.benchmark()):
            write_metrics(self.path, benchmark, records)
        for export, wanted in written.items():
            videos = []
            for name in (name for name, record in records.items() if export in record.exports and record.finished):
                try:
                    videos.append(self.masks(name).video)
                except Exception as error:
                    faults[name] = fault_of_one(error)
            conclude(wanted.export, self.path, videos, records, self.origin.benchmark() if videos else None)
        _raise_for({name: fault for name, fault in faults.items() if fault})

    def _export(self, name: str, added: Exports) -> Exports:
        record, video = self.record(name), self.masks(name).video
        own = {key: value for key, value in record.exports.items() if key in record.stale or not added}
        exports = self.origin.exports({key: value for key, value in own.items() if key not in added}) | added
        paths = targets(self.path, name, exports)
        spare([video.path] if video.path else [], paths)
        require_own(self.folder, record, paths, self.overwrite)
        record.source = source_of(video)
        export_and_score(self.folder, video, record, exports, None if record.frame_scores else self.origin.benchmark())
        return exports


def _raise_for(faults: dict[str, str]) -> None:
    if len(faults) > 1:
        for name, fault in faults.items():
            log.warning(f"{name}: {fault}")
        raise VosError(f"{len(faults)} videos lack some exports: the lines above say why.")
    for name, fault in faults.items():
        raise VosError(f"{name}: {fault}")
