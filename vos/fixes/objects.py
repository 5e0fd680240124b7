"""A video's objects, and which label stands for each of them on which frames."""

from dataclasses import dataclass, fields

from vos.errors import VosError, require
from vos.fixes.masks import StoredMasks
from vos.runs.record import NO_OBJECT, Record
from vos.video.masks import VOID

UNNAMED = "object"


@dataclass
class Tracked:
    """It has the value `label` in the masks from frame `first` to frame `last`. Elsewhere another may have it."""

    id: int
    label: int
    first: int
    last: int
    category: str = UNNAMED
    score: float = 1.0

    def spans(self, frame: int) -> bool:
        return self.first <= frame <= self.last


class Objects:
    def __init__(self, record: Record, masks: StoredMasks) -> None:
        self.video = masks.video
        keys = [field.name for field in fields(Tracked)]
        self.all = [Tracked(**{key: one[key] for key in keys}) for one in record.objects] or _derived(record, masks)
        # An id that a fix has deleted or merged is not given to something else.
        self._used = [one.id for one in self.all] + [fix[key] for fix in record.fixes for key in ("object", "result")]

    def get(self, object_id: int | None) -> Tracked | None:
        return next((one for one in self.all if one.id == object_id), None)

    def __getitem__(self, object_id: int | None) -> Tracked:
        if found := self.get(object_id):
            return found
        choices = f"choose from {', '.join(str(one.id) for one in self.all)}" if self.all else "draw one first"
        raise VosError(f"{self.video.name} has no object {object_id}: {choices}.")

    def holder(self, label: int, frame: int) -> Tracked:
        return next(one for one in self.all if one.label == label and one.spans(frame))

    def add(self, object_id: int | None, first: int, last: int) -> Tracked:
        """A new object for these frames. Its label is its id if that is free, and else the one that is least used."""
        object_id = object_id or max(self._used, default=0) + 1
        taken = {one.label for one in self.all if one.first <= last and first <= one.last}
        free = [label for label in range(1, VOID) if label not in taken]
        require(free, f"{self.video.name} has {VOID - 1} objects on these frames already: delete or merge some.")

        def use(label: int) -> tuple[int, bool]:
            return sum(one.last - one.first + 1 for one in self.all if one.label == label), label != object_id

        self.all.append(Tracked(object_id, min(free, key=use), first, last))
        return self.all[-1]

    def room(self, tracked: Tracked, frame: int) -> range:
        """The frame numbers round `tracked` on which no other object has its label. They must include `frame`."""
        sharers = [one for one in self.all if one.label == tracked.label and one is not tracked]
        start = max((one.last + 1 for one in sharers if one.last < tracked.first), default=0)
        stop = min((one.first for one in sharers if one.first > tracked.last), default=self.video.numbers[-1] + 1)
        require(
            start <= frame < stop,
            f"Object {tracked.id} cannot reach frame {frame}, since another has its label on the way: add a new one.",
        )
        return range(start, stop)


def _derived(record: Record, masks: StoredMasks) -> list[Tracked]:
    found: dict[int, Tracked] = {}
    for index, number in enumerate([] if record.status == NO_OBJECT else masks.video.numbers):
        for label in masks.areas(index):
            found.setdefault(label, Tracked(label, label, number, number, score=record.confidence)).last = number
    return [found[label] for label in sorted(found)]
