"""Where each object is in view, and which frames are worth checking."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from vos.fixes.fix import DRAW
from vos.fixes.masks import StoredMasks
from vos.fixes.objects import Objects
from vos.review.pictures import colour_of
from vos.runs.record import NO_OBJECT, Record

SUDDEN, UNSURE = "a sudden change of size", "low confidence"


@dataclass(frozen=True)
class Doubts:
    """Up to `most` stretches are worth checking: where the confidence is `below` this, or an object's area changes by
    such a ratio."""

    below: float
    most: int


def coloured(tracked: dict[str, Any]) -> dict[str, Any]:
    return tracked | {"colour": colour_of(tracked["label"])}


def _spans(flags: np.ndarray) -> list[list[int]]:
    """The first and last index of each stretch of true values."""
    return (np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2) - [0, 1]).tolist()


def timeline(record: Record, masks: StoredMasks, doubts: Doubts) -> dict[str, Any]:
    """Reads every mask the first time. Places are indices, and spans include both their ends."""
    numbers, objects, steadiness = masks.video.numbers, [], np.ones(record.frames)
    tracks = Objects(record, masks).all
    counts = [masks.areas(index) for index in range(record.frames if tracks else 0)]
    for tracked in tracks:
        areas, held = np.zeros(record.frames), slice(numbers.index(tracked.first), numbers.index(tracked.last) + 1)
        areas[held] = [count.get(tracked.label, 0) for count in counts[held]]
        objects.append(coloured(asdict(tracked)) | {"spans": _spans(areas > 0)})
        ratios = (np.minimum(areas[:-1], areas[1:]) + 1) / (np.maximum(areas[:-1], areas[1:]) + 1)
        steadiness[1:] = np.minimum(steadiness[1:], ratios)
    steadiness[[numbers.index(number) for number in record.cuts]] = 1
    trust = np.minimum(steadiness, 1 if record.status == NO_OBJECT else record.confidences)
    trust[[numbers.index(fix["frame"]) for fix in record.fixes if fix["kind"] == DRAW]] = 1
    worst = [
        (first + int(trust[first : last + 1].argmin()), first, last) for first, last in _spans(trust < doubts.below)
    ]
    doubtful = [
        {"index": index, "span": span, "reason": SUDDEN if trust[index] == steadiness[index] else UNSURE}
        for index, *span in sorted(sorted(worst, key=lambda one: trust[one[0]])[: doubts.most])
    ]
    return {"objects": objects, "doubtful": doubtful}
