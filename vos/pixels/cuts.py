"""Where one shot ends and another begins."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, repeat

import cv2
import numpy as np

REACH = 3  # frames on each side; a flash is shorter
THUMBNAIL = 32, 18
LEAST_CHANGE = 0.55  # unrelated pictures differ by about 1.1
BLANK = 0.35  # contrast below which a frame shows nothing to compare
SUDDEN = 2.0  # times the change between the frames nearby, which a fast pan keeps high


def _thumbnail(frame: np.ndarray) -> np.ndarray:
    """Tiny, and with its contrast evened out so that fades and exposure changes do not count."""
    step = max(1, min(frame.shape[:2]) // 90)
    small = cv2.resize(frame[::step, ::step], THUMBNAIL, interpolation=cv2.INTER_AREA).astype(np.float32)
    small -= small.mean()
    return small / (small.std() + 4)


def _change(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).mean())


def _is_cut(before: list[np.ndarray], after: list[np.ndarray]) -> bool:
    if not before or _change(before[-1], after[0]) < LEAST_CHANGE:
        return False
    across = min(_change(early, late) for early in before for late in after)
    nearby = [_change(*pair) for side in (before, after) for pair in pairwise(side)]
    return across >= max(LEAST_CHANGE, SUDDEN * float(np.median(nearby or [0])))


def with_cuts(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, bool]]:
    """Each frame, and whether a cut lies just before it. Reads `REACH - 1` frames ahead."""
    before: deque[np.ndarray] = deque(maxlen=REACH)
    ahead: deque[tuple[np.ndarray, np.ndarray]] = deque()
    for frame in chain(frames, repeat(None, REACH - 1)):
        if frame is not None:
            ahead.append((frame, _thumbnail(frame)))
        if len(ahead) == REACH or (ahead and frame is None):
            after = [thumbnail for _, thumbnail in ahead if thumbnail.std() > BLANK]
            current, thumbnail = ahead.popleft()
            lit = thumbnail.std() > BLANK
            yield current, bool(lit and _is_cut(list(before), after))
            if lit:
                before.append(thumbnail)
