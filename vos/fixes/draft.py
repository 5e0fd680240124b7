"""A fix on its way to the disk, and its way back. The run changes all at once or not at all."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from vos.errors import VosError
from vos.fixes.masks import StoredMasks
from vos.pixels.geometry import grow
from vos.runs.change import commit, new_draft
from vos.runs.frames import frame_file, write_hard_matte
from vos.runs.record import Record, Records
from vos.video.images import open_image
from vos.video.masks import write_mask, write_png

SOFT_RIM = 6  # pixels beyond its mask over which an object's matte is kept


def _way_back(folder: Path, name: str, number: int) -> Path:
    """What fix `number` replaced, as a mirror of the run."""
    return folder / "fixes" / name / str(number)


class Draft:
    def __init__(self, masks: StoredMasks, before: Record) -> None:
        self.run, self.video, self.before = masks.run, masks.video, before
        self.path = new_draft(self.run)
        self._stored, self._drafted = masks, StoredMasks(self.path, self.video)
        self._saved = _way_back(self.path, self.video.name, len(before.fixes) + 1)
        self.changed: set[int] = set()

    def __getitem__(self, index: int) -> np.ndarray:
        return (self._drafted if index in self.changed else self._stored)[index]

    def relabel(self, index: int, label: int, to: int) -> None:
        labels = self[index]
        if not to:
            self.redraw(index, label, np.zeros(labels.shape, bool))
        elif (labels == label).any():
            self._put(index, np.where(labels == label, np.uint8(to), labels))

    def redraw(self, index: int, label: int, mask: np.ndarray, matte: np.ndarray | None = None) -> None:
        """Give `label` just the pixels of the boolean `mask` that no other object has. `matte` is its soft form."""
        labels = self[index]
        others = np.where(labels == label, np.uint8(0), labels)
        redrawn = np.where(mask & (others == 0), np.uint8(label), others)
        if np.array_equal(redrawn, labels):
            return
        self._put(index, redrawn)
        if (old := frame_file(self.run, "mattes", self.video, index)).exists():
            theirs = (others > 0) | (grow(others > 0, SOFT_RIM) & (labels == 0))
            own = np.where(others > 0, np.uint8(0), mask * np.uint8(255) if matte is None else matte)
            both = np.maximum(np.asarray(open_image(old)) * theirs, own)
            write_png(self._replacing("mattes", index), Image.fromarray(both))

    def commit(self, after: Record) -> None:
        name = self.video.name
        files = sorted({*after.files, f"fixes/{name}"})
        Records(self._saved).save(name, self.before)
        Records(self.path).save(name, _outdated(replace(after, files=files), after))
        _decide(self.run, self.path)

    def _put(self, index: int, labels: np.ndarray) -> None:
        write_mask(self._replacing("masks", index), labels)
        self.changed.add(index)

    def _replacing(self, kind: str, index: int) -> Path:
        saved = frame_file(self._saved, kind, self.video, index)
        saved.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(frame_file(self.run, kind, self.video, index), saved)
        return frame_file(self.path, kind, self.video, index)


def undo(run: Path, name: str, record: Record) -> None:
    """Put back what the last fix replaced."""
    saved = _way_back(run, name, len(record.fixes))
    before = Records(saved).record(name)
    if before is None:
        raise VosError(f"{saved} is gone, so this fix cannot be undone: correct it with another.")
    for mask in (saved / "masks" / name).glob("*.png"):
        matte = Path("mattes", name, mask.name)
        if (run / matte).exists() and not (saved / matte).exists():  # it was made after the fix
            write_hard_matte(saved / matte, mask)
    written = {key: getattr(record, key) for key in ("files", "export_files", "source")}
    Records(saved).save(name, _outdated(replace(before, **written), record))
    _decide(run, saved)


def _outdated(record: Record, present: Record) -> Record:
    """`record`, with all the `present` exports and the scores still to be made."""
    return replace(
        record, exports=present.exports, stale=sorted(present.exports), scores=None, frame_scores=[], fault=""
    )


def _decide(run: Path, change: Path) -> None:
    (run / "metrics.json").unlink(missing_ok=True)  # it must not outlive the masks that it describes
    commit(run, change)
