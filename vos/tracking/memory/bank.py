"""What a track remembers of its object, and one pass of the network against that."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch.nn.functional as F
from torch import Tensor

from vos.pixels.geometry import Box, box_of, size_of
from vos.pixels.window import Window
from vos.sam.encoder import Encoding
from vos.sam.memory import OLDEST, SEED_AGE, Memory, Reading, Recall
from vos.sam.passes import MOST_POINTERS
from vos.tracking.base import Estimate
from vos.tracking.edges import snapped


@dataclass(frozen=True)
class Observation:
    """One pass of the network. `box` is None if the object is not in the window."""

    window: Window
    encoding: Encoding
    reading: Reading
    estimate: Estimate
    box: Box | None

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.estimate.probability[self.window.area] > 0.5))


class MemoryBank:
    """The seed, seen through `window`, and the last few `memories`."""

    def __init__(self, recall: Recall, frame: np.ndarray, mask: np.ndarray, window: Window, memories: int) -> None:
        self.recall, self.first, self.window = recall, (frame, mask), window
        self.seeds: dict[tuple[Window, int], Memory] = {}
        self.recent: deque[Memory] = deque(maxlen=memories)
        self.pointers: deque[Tensor] = deque(maxlen=MOST_POINTERS - 1)

    def observe(self, frame: np.ndarray, window: Window, side: int, presence: float, searching: bool) -> Observation:
        """The object is there if SAM's logit for that is above `presence`."""
        crop = window.crop(frame, side)
        encoding, recent = self.recall.sam.encode(crop), [_resized(memory, side) for memory in self.recent]
        memories = [(SEED_AGE, self._seed(self.window, side))]
        if searching:  # the older the age, the less a memory's position counts
            memories += [(SEED_AGE, self._seed(window, side)), *((OLDEST, memory) for memory in recent[:1])]
        else:
            memories += enumerate(recent, 1)
        reading = self.recall.read(encoding, memories, self.pointers)
        if reading.presence <= presence or np.ptp(crop[::8, ::8]) <= 2:  # SAM may imagine it in a blank picture
            absence = float(1 / (1 + np.exp(min(reading.presence - presence, 0))))
            return Observation(window, encoding, reading, Estimate(np.zeros(size_of(frame), np.float32), absence), None)
        probability = window.place(snapped(reading.logits, frame[window.area]))
        return Observation(window, encoding, reading, Estimate(probability, reading.quality), box_of(probability > 0.5))

    def remember(self, observation: Observation) -> None:
        self.recent.appendleft(self.recall.remember(observation.encoding, observation.reading))
        self.pointers.appendleft(observation.reading.pointer)

    def _seed(self, window: Window, side: int) -> Memory:
        if (window, side) not in self.seeds:
            frame, mask = (window.crop(image, side) for image in self.first)
            self.seeds[window, side] = self.recall.seed(self.recall.sam.encode(frame), mask)
        return self.seeds[window, side]


def _resized(memory: Memory, side: int) -> Memory:
    """For a window of another resolution."""
    stored, wanted = round(len(memory.tokens) ** 0.5), side // 16
    if stored == wanted:
        return memory
    grid = F.interpolate(memory.tokens.T.reshape(1, -1, stored, stored), (wanted, wanted), mode="nearest-exact")
    return replace(memory, tokens=grid[0].flatten(1).T.contiguous())
