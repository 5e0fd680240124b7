"""Carrying out one fix on one video."""

import copy
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from vos.errors import VosError, require
from vos.fixes.draft import Draft
from vos.fixes.fix import DELETE, DRAW, MERGE, RENAME, SPLIT, Fix
from vos.fixes.masks import StoredMasks
from vos.fixes.objects import Objects, Tracked
from vos.fixes.origin import Origin
from vos.runs.record import DONE, INCOMPLETE, NO_OBJECT, Record
from vos.video.masks import object_ids, read_mask

Progress = Callable[[int, int], None]
"""Is told how many frames are through, and how many there can be. It may raise, which calls the fix off."""


class Editor:
    """Nothing in the run changes until `apply` has all of the fix ready."""

    def __init__(self, origin: Origin, masks: StoredMasks, record: Record, fix: Fix) -> None:
        self.origin, self.masks, self.video, self.fix = origin, masks, masks.video, fix
        self.before, self.record, self.objects = record, copy.deepcopy(record), Objects(record, masks)
        self.index = self.video.index_of(fix.frame)

    def apply(self, progress: Progress) -> dict[str, Any]:
        """Returns the fix's entry in the record."""
        fix, record = self.fix, self.record
        self.draft, self.progress = Draft(self.masks, self.before), progress
        steps = {DRAW: self._draw, DELETE: self._delete, MERGE: self._merge, SPLIT: self._split, RENAME: self._rename}
        result = steps[fix.kind]()
        if fix.category is not None:
            result.category = fix.category.strip()
        for tracked in [one for one in self.objects.all if one.id in {fix.object, result.id}]:
            self._tighten(tracked)
        changed = sorted(map(self.video.number, self.draft.changed))
        entry = fix.entry() | {"object": fix.object or result.id, "result": result.id, "frames": len(changed)}
        entry |= {"first": changed[0], "last": changed[-1]} if changed else {}
        record.fixes.append(entry | {"time": datetime.now(UTC).isoformat(timespec="seconds")})
        record.objects = [asdict(one) for one in sorted(self.objects.all, key=lambda one: one.id)]
        if record.status != INCOMPLETE:
            record.status, record.message = (DONE, "") if record.objects else (NO_OBJECT, "No object is left.")
        self.draft.commit(record)
        return record.fixes[-1]

    def drawn(self) -> tuple[Tracked, np.ndarray]:
        """The object that is drawn, and its frame's labels as they would be."""
        fix, number, labels = self.fix, self.video.number(self.index), self.masks[self.index]
        known = self.objects.get(fix.object)
        tracked = known or self.objects.add(fix.object, number, number)
        self.objects.room(tracked, number)
        present = labels == tracked.label
        mask = self.origin.prompter()(self.video, fix, present) if fix.prompted else self._given(tracked)
        others = np.where(present, np.uint8(0), labels)
        own = mask & (others == 0)
        if mask.any() and own.sum() < (1 - self.origin.settling().most_hidden) * mask.sum():
            holder = self.objects.holder(int(np.bincount(others[mask & ~own]).argmax()), number).id
            raise VosError(f"That is object {holder} already: fix that one, or first remove the region from it.")
        erasing = present.any() and fix.box is None and fix.points is None
        require(own.any() or erasing, f"That shows no object on frame {number}: draw it again.")
        return tracked, np.where(own, np.uint8(tracked.label), others)

    def _given(self, tracked: Tracked) -> np.ndarray:
        mask = self.fix.mask
        if isinstance(mask, np.ndarray):
            require(mask.dtype.kind in "biu", f"The mask is {mask.dtype}: give booleans or whole numbers.")
            labels = mask
        else:
            labels = read_mask(Path(str(mask)).expanduser())
        (height, width), shape = self.video.full_size, "x".join(map(str, labels.shape[::-1]))
        require(labels.shape == (height, width), f"The mask is {shape}, not {width}x{height}: draw it at full size.")
        if len(np.unique(labels[labels > 0])) <= 1:
            return labels > 0
        own = labels == tracked.label
        require(own.any(), f"The mask shows several objects, and none as {tracked.label}: leave only the one to fix.")
        return own

    def _draw(self) -> Tracked:
        added = not self.objects.get(self.fix.object)
        tracked, labels = self.drawn()
        index, label, confidences = self.index, tracked.label, self.record.confidences
        old, span = self.masks[index] == label, self._span(tracked)
        self.draft.redraw(index, label, labels == label)
        confidences[index], through = 1.0, iter(range(1, len(span) + 1))
        if len(span) > 1 and (labels == label).any():
            tracked_again = self.origin.retracker()(
                self.draft, label, index, old, span, lambda: self.progress(next(through), len(span) - 1)
            )
            for other, confidence in tracked_again.items():
                # A frame has its least sure object's confidence. That is taken to be the one that needed mending.
                theirs = added and set(object_ids(self.draft[other])) - {label}
                confidences[other] = round(min(confidence, confidences[other] if theirs else 1), 3)
        numbers = [tracked.first, tracked.last, *map(self.video.number, self.draft.changed)]
        tracked.first, tracked.last = min(numbers), max(numbers)
        return tracked

    def _span(self, tracked: Tracked) -> range:
        """The indices that a drawing may change: within its reach, and short of the frames that were drawn before."""
        numbers, number = self.video.numbers, self.video.number(self.index)
        room, reach = self.objects.room(tracked, number), len(numbers) if self.fix.reach is None else self.fix.reach
        drawn = [fix["frame"] for fix in self.record.fixes if fix["kind"] == DRAW and fix["result"] == tracked.id]
        start = max([room.start, *(frame + 1 for frame in drawn if frame < number)])
        stop = min([room.stop, *(frame for frame in drawn if frame > number)])
        first, end = np.searchsorted(numbers, [start, stop]).tolist()
        return range(max(first, self.index - reach), min(end, self.index + reach + 1))

    def _delete(self) -> Tracked:
        tracked = self.objects[self.fix.object]
        self._relabel(tracked, self._from_frame_on(tracked), 0)
        return tracked

    def _merge(self) -> Tracked:
        tracked, taker = self.objects[self.fix.object], self.objects[self.fix.merge]
        first, last = self._from_frame_on(tracked), tracked.last
        if first == tracked.first:
            self.objects.all.remove(tracked)  # the two may have had one label, at different times
        for number in (first, last):
            self.objects.room(taker, number)
        self._relabel(tracked, first, taker.label)
        taker.first, taker.last = min(taker.first, first), max(taker.last, last)
        return taker

    def _split(self) -> Tracked:
        tracked = self.objects[self.fix.object]
        first = self._from_frame_on(tracked)
        require(first > tracked.first, f"Object {tracked.id} begins on frame {tracked.first}: split it after that.")
        later = self.objects.add(None, first, tracked.last)
        later.category, later.score = tracked.category, tracked.score
        self._relabel(tracked, first, later.label)
        return later

    def _rename(self) -> Tracked:
        return self.objects[self.fix.object]

    def _from_frame_on(self, tracked: Tracked) -> int:
        first = max(tracked.first, self.fix.frame or 0)
        require(
            first <= tracked.last, f"Object {tracked.id} ends on frame {tracked.last}: name that or an earlier one."
        )
        return first

    def _relabel(self, tracked: Tracked, first: int, label: int) -> None:
        indices = self._indices(first, tracked.last)
        for through, index in enumerate(indices, 1):
            if label != tracked.label:
                self.draft.relabel(index, tracked.label, label)
            self.progress(through, len(indices))
        tracked.last = first - 1

    def _tighten(self, tracked: Tracked) -> None:
        """Make its first and last frames ones that show it, or drop it if none does."""

        def shows(index: int) -> bool:
            return bool((self.draft[index] == tracked.label).any())

        indices = self._indices(tracked.first, tracked.last)
        first = next(filter(shows, indices), None)
        if first is None:
            self.objects.all.remove(tracked)
        else:
            tracked.first, tracked.last = map(self.video.number, (first, next(filter(shows, reversed(indices)))))

    def _indices(self, first: int, last: int) -> range:
        return range(*np.searchsorted(self.video.numbers, [first, last + 1]).tolist())
