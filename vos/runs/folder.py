"""A run folder: what it holds, and what may be replaced in it."""

import os
from contextlib import suppress
from pathlib import Path

from vos.cache import code_digest
from vos.errors import VosError, require, require_replaceable
from vos.files import digest, listing, remove
from vos.runs.exporting import Exports, needs_mattes, targets
from vos.runs.record import FAILED, INCOMPLETE, Record, Records
from vos.video.base import Video

LONGEST_NAME = 240  # bytes, which leaves room for a suffix within what file systems allow


def fitting_name(name: str) -> str:
    """A video's name, shortened if its results could not be named after it."""
    if len(os.fsencode(name)) <= LONGEST_NAME:
        return name
    return f"{os.fsencode(name)[: LONGEST_NAME - 9].decode(errors='ignore')}~{digest(name)[:8]}"


class RunFolder(Records):
    """`settings` is the fingerprint of all that shapes the masks. Results with different ones, or from different
    releases, never share a folder. Without `reuse`, finished videos are made again unless they have been fixed."""

    def __init__(self, path: Path, settings: str, exports: Exports, reuse: bool, overwrite: bool) -> None:
        super().__init__(path)
        self.settings, self.exports, self.reuse, self.overwrite = settings, exports, reuse, overwrite
        self.code = code_digest()

    @property
    def mattes(self) -> bool:
        return needs_mattes(self.exports)

    def is_ours(self, record: Record) -> bool:
        return (record.settings, record.code) == (self.settings, self.code)

    def claim(self, videos: list[Video], inputs: list[Path]) -> None:
        """Refuse to go on if this run would destroy an input, or replace or mix with other results unasked."""
        records, ours, overwrite = self.records(), {video.name: video for video in videos}, self.overwrite
        self._spare(inputs + [video.path for video in videos if video.path], ours, records)
        for name, record in records.items():
            if not self.is_ours(record) and self._holds(record):
                how = "with other settings or weights"
                if record.code != self.code:
                    how = "by another release, which `vos export`, `vos fix` and `vos review` still open"
                require_replaceable(False, overwrite, f"{self.path} holds results made {how}")
                require(name in ours, f"{self.path} holds {name}, made {how}: choose another output=.")
        for file in ("summary.json", "metrics.json", "config.yaml", "videos.csv", "report.html"):
            free = not (self.path / file).exists() or (self.path / "records").is_dir()
            require_replaceable(
                free, overwrite, f"{self.path} holds files such as {file} that are not from this command"
            )
        for name, video in ours.items():
            earlier = records.get(name)
            require_own(self, earlier, targets(self.path, name, self.exports), overwrite)
            if earlier and (earlier.fixes or earlier.status not in {FAILED, INCOMPLETE}) and self._holds(earlier):
                same = True
                with suppress(OSError, VosError):  # an unreadable video fails in its turn, and replaces nothing
                    same = earlier.input == video.content
                require_replaceable(same, overwrite, f"{self.path} holds results for another {name}")

    def holds_only_others(self) -> bool:
        """Whether its results are all from another command, whose description must then stay."""
        held = [record for record in self.records().values() if self._holds(record)]
        return bool(held) and not any(map(self.is_ours, held))

    def reusable(self, video: Video) -> Record | None:
        """The record of an earlier run whose masks still stand."""
        record = self.record(video.name)
        if self.overwrite or not (record and record.finished and self.is_ours(record)):
            return None
        if record.input != video.content:
            return None
        folders = [self.path / kind / video.name for kind in ("masks", "mattes")]
        masks, mattes = (folder.is_dir() and len(listing(folder)) >= record.frames for folder in folders)
        record.source = source_of(video)
        if record.fixes:
            require(masks, f"{folders[0]} lacks some masks: add overwrite=true to redo it, which drops its fixes.")
            return record
        return record if self.reuse and masks and (mattes or not self.mattes) else None

    def begin(self, video: Video) -> Record:
        """Clear what an earlier attempt left, and note that this one has started."""
        stale = self._owned(video.name, self.record(video.name))
        record = Record(self.settings, video.content, code=self.code, source=source_of(video))
        record.files = [self.relative(path) for path in stale]
        self.save(video.name, record)
        for path in stale:
            remove(path)
        record.files = sorted(map(self.relative, targets(self.path, video.name, self.exports)))
        self.save(video.name, record)
        return record

    def fail(self, video: Video, message: str) -> None:
        earlier = self.record(video.name)
        if earlier and earlier.finished:  # its masks are untouched, and its record must stay true
            earlier.fault = message
            self.save(video.name, earlier)
        else:
            self.save(video.name, self._failure(message, earlier.files if earlier else []))

    def outcomes(self) -> dict[str, Record]:
        """Its records as this command sees them: another's result that it failed to replace counts as a failure."""
        return {
            name: record if self.is_ours(record) else self._failure(record.fault, record.files)
            for name, record in self.records().items()
            if self.is_ours(record) or record.fault
        }

    def _failure(self, message: str, files: list[str]) -> Record:
        return Record(self.settings, None, FAILED, message, files=files, code=self.code)

    def _holds(self, record: Record) -> bool:
        return any((self.path / file).exists() for file in record.files)

    def _owned(self, name: str, record: Record | None) -> list[Path]:
        return sorted({*targets(self.path, name, self.exports), *self.inside(record.files if record else [])})

    def _spare(self, inputs: list[Path], videos: dict[str, Video], records: dict[str, Record]) -> None:
        spare(inputs, [path for name in videos for path in self._owned(name, records.get(name))])


def source_of(video: Video) -> str | None:
    return str(video.path.resolve()) if video.path else None


def require_own(folder: Records, record: Record | None, paths: list[Path], overwrite: bool) -> None:
    """Refuse to replace what `record` does not list."""
    for path in paths:
        free = (record and folder.relative(path) in record.files) or not path.exists()
        require_replaceable(free, overwrite, f"{path} holds results that are not from this command")


def spare(inputs: list[Path], paths: list[Path]) -> None:
    """Refuse to write `paths` if that would touch one of the `inputs`."""
    replaced = {path.resolve() for path in paths}
    holders = {path.parent for path in replaced}
    for source in inputs:
        real = source.resolve()
        at_risk = real in holders or replaced.intersection([real, *real.parents])
        require(not at_risk, f"The input {source} lies where this run writes its results: choose another output=.")
