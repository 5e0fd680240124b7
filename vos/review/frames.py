"""Frames in the order in which a person asks for them."""

import threading
from collections import OrderedDict
from collections.abc import Iterator

import numpy as np

from vos.video.base import Video

KEPT = 48
BEHIND = 12  # frames that a seek keeps before its goal, for stepping back


class Frames:
    """Playing goes on with one decoder, and only a jump seeks."""

    def __init__(self, video: Video) -> None:
        self.video = video
        self._kept: OrderedDict[int, np.ndarray] = OrderedDict()
        self._coming: Iterator[np.ndarray] = iter(())
        self._next: int | None = None
        self._lock = threading.Lock()

    def __getitem__(self, index: int) -> np.ndarray:
        with self._lock:
            if index not in self._kept:
                self._read_to(index)
            self._kept.move_to_end(index)
            return self._kept[index]

    def _read_to(self, index: int) -> None:
        first, self._next = self._next, None  # a decoder that fails is not used again
        if first is None or not first <= index <= first + BEHIND:
            first = max(0, index - BEHIND * (index + 1 in self._kept))
            self._coming = self.video.forwards(first)
        for position in range(first, index + 1):
            self._kept[position] = next(self._coming)
            self._kept.move_to_end(position)
        self._next = index + 1
        while len(self._kept) > KEPT:
            self._kept.popitem(last=False)
