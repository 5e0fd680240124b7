"""SAM 2.1's memory tracker in a window that follows the object."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.geometry import Box, box_of, hull, size_of
from vos.pixels.window import Window
from vos.sam.encoder import Encoding
from vos.sam.memory import MOST_POINTERS, OLDEST, SEED_AGE, Memory, Reading, load_recall
from vos.sam.model import load_sam, require_side
from vos.timing import stage
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.carry import Still, fill
from vos.tracking.edges import snapped

TRUSTED = 0.5  # SAM's own IoU estimate; worse masks are not remembered
PATIENCE = 2  # looks without the object before the whole frame is searched
SWOLLEN = 1.4  # times the largest recent area
PARTED = 0.6, 1.15  # the same, for a mask that is the object alone again
LONGEST_TOUCH = 8  # frames, after which a swollen mask is believed
FOUND_AGAIN = 1.5  # a presence logit; away from where the object was, scenery scores just above 0
WIDER = 0.5  # the margin round a window that has just lost the object


class MemoryTracker(Tracker):
    """The network runs on every `interval`-th frame. Masks are carried to the frames between by optical flow, unless
    the two carried masks overlap by less than `agreement`.

    With no `interval` it is `cpu_interval`, or 1 on CUDA, where the network is quicker than the flow.
    """

    def __init__(
        self,
        sam: str,
        size: int = 384,
        margin: float = 0.3,
        memories: int = 2,
        interval: int | None = None,
        cpu_interval: int = 1,
        agreement: float = 0.9,
    ) -> None:
        require_side("tracker.size", size)
        require_count("tracker.interval", cpu_interval if interval is None else interval)
        require(memories in range(1, OLDEST + 1), f"tracker.memories={memories} is not allowed: give 1 to {OLDEST}.")
        self.sam_name, self.size, self.margin, self.memories = sam, size, margin, memories
        self.interval, self.cpu_interval, self.agreement = interval, cpu_interval, agreement

    def load(self, hardware: Hardware) -> None:
        self.look_ahead = self.interval or (1 if hardware.device.type == "cuda" else self.cpu_interval)
        self.sam = load_sam(self.sam_name, hardware)
        self.recall = load_recall(self.sam_name, hardware)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        return MemoryTrack(self, frame, mask)


@dataclass(frozen=True)
class Look:
    """One pass of the network."""

    window: Window
    encoding: Encoding
    reading: Reading
    estimate: Estimate
    box: Box | None

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.estimate.probability[self.window.area] > 0.5))


class MemoryTrack(Track):
    def __init__(self, tracker: MemoryTracker, frame: np.ndarray, mask: np.ndarray) -> None:
        self.tracker, self.first, self.size = tracker, (frame, mask), size_of(frame)
        self.box = box_of(mask)
        self.seed = self._seed_memory(Window.around(self.size, self.box, tracker.margin))
        self.recent: deque[Memory] = deque(maxlen=tracker.memories)
        self.pointers: deque[Tensor] = deque(maxlen=MOST_POINTERS - 1)
        self.last: Still | None = Still(frame, Estimate(mask.astype(np.float32), 1.0))
        self.misses, self.coasted = 0, 0
        self.moves = np.zeros((2, 2))
        """How far the box's two corners last moved in a frame."""
        self.hard = True
        """Whether flow has yet to carry this object, or just failed to. Leaps are then half as long."""
        self.areas = deque([int(np.count_nonzero(mask))], maxlen=MOST_POINTERS)

    @cached_property
    def seed_from_afar(self) -> Memory:
        """The seed at the scale at which a search sees it."""
        return self._seed_memory(Window.whole(self.size))

    def lose(self) -> None:
        self.box, self.last = None, None

    def step(self, frame: np.ndarray) -> Estimate:
        return self.steps([frame])[0]

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        """Leap to the last frame, then fill in the others. A leap that lands badly is taken in halves instead."""
        before, gap = self.last, len(frames)
        if gap > 1 and (before is None or self.coasted):  # there is no clean mask to carry
            return [self.step(frames[0]), *self.steps(frames[1:])]
        if gap > 1 and self.hard and 2 * gap > self.tracker.look_ahead + 1:
            return self._in_halves(frames)
        window = self._expected(gap)
        # A wider second look would only take in more of a look-alike.
        look = self._look(frames[-1], window) if window and self.coasted else self._find(frames[-1], window)
        just_lost = look.box is None and not self.misses
        if gap > 1 and window and (just_lost or self._joined(look)):
            return self._in_halves(frames)
        if window and just_lost:
            look = self._farther(frames[-1], window) or look
        self.last, self.hard = Still(frames[-1], self._accept(look, gap)), False
        with stage("carry"):
            between = fill(before, frames[:-1], self.last, self.tracker.agreement, self._between) if before else []
        return [*between, self.last.estimate]

    def _in_halves(self, frames: list[np.ndarray]) -> list[Estimate]:
        return [*self.steps(frames[: len(frames) // 2]), *self.steps(frames[len(frames) // 2 :])]

    def _farther(self, frame: np.ndarray, window: Window) -> Look | None:
        """The object just outside `window`, if it is clearly there."""
        look = self._find(frame, Window.around(self.size, window.box, WIDER))
        return look if look.reading.presence > FOUND_AGAIN else None

    def _accept(self, look: Look, gap: int) -> Estimate:
        if look.box is None:
            self.misses, self.coasted = self.misses + 1, 0
            self.moves[:] = 0
            self.box = self.box if self.misses < PATIENCE else None
            return look.estimate
        if self.box and self._joined(look):
            # Go on as before and remember nothing, so that the track stays with its own when the two part.
            self.coasted += gap
            self.box = self._ahead(self.box, gap)
            return look.estimate
        self.areas.append(look.area)
        if self.box and not self.misses and not self.coasted:  # a coasted box was a guess, and gives no speed
            self.moves = np.subtract(look.box, self.box).reshape(2, 2) / gap
        self.box, self.misses, self.coasted = look.box, 0, 0
        if look.reading.quality > TRUSTED:
            self.recent.appendleft(self.tracker.recall.remember(look.encoding, look.reading))
            self.pointers.appendleft(look.reading.pointer)
        return look.estimate

    def _joined(self, look: Look) -> bool:
        """Whether the mask has swollen as it does when a look-alike touches the object, and not by its entering."""
        inside = self.box and min(*self.box[:2], self.size[1] - self.box[2], self.size[0] - self.box[3]) > 0
        growth = look.area / max(self.areas)
        mixed = not PARTED[0] < growth < PARTED[1] if self.coasted else growth > SWOLLEN
        return bool(inside and mixed and self.coasted < LONGEST_TOUCH)

    def _expected(self, gap: int) -> Window | None:
        """Where the object was and where it is heading, with more room the less sure the last look was."""
        if self.box is None:
            return None
        doubt = 1 - (self.last.estimate.confidence if self.last else 0)
        return Window.around(
            self.size, hull(self.box, self._ahead(self.box, gap)), self.tracker.margin * (1 + 2 * doubt**2)
        )

    def _ahead(self, box: Box, gap: int) -> Box:
        """`box` in `gap` frames. Coasting goes by its slower side, since a side also moves when it is being hidden."""
        speed = np.median([*self.moves, (0, 0)], axis=0) if self.coasted else self.moves.mean(axis=0)
        return hull(box + gap * np.tile(speed, 2))

    def _between(self, frame: np.ndarray, box: Box) -> Estimate:
        self.hard = True
        with stage("track"):
            return self._find(frame, Window.around(self.size, box, self.tracker.margin)).estimate

    def _find(self, frame: np.ndarray, window: Window | None) -> Look:
        """Look in `window`, or search the frame. Look again if the object lies at an edge or was seen from afar."""
        look = self._look(frame, window or Window.whole(self.size), searching=window is None)
        if look.box is None:
            return look
        closer = Window.around(self.size, look.box, self.tracker.margin)
        if window is None and closer != look.window:
            return self._look(frame, closer)
        for growth in (2, 4, 8):
            if look.box and look.window.cuts(look.box):
                look = self._look(frame, Window.around(self.size, look.box, growth * self.tracker.margin))
        return look

    def _look(self, frame: np.ndarray, window: Window, searching: bool = False) -> Look:
        tracker = self.tracker
        encoding = tracker.sam.encode(window.crop(frame, tracker.size))
        memories = [(SEED_AGE, self.seed)]
        if searching:  # the older the age, the less a memory's position counts
            memories += [(SEED_AGE, self.seed_from_afar), *((OLDEST, memory) for memory in list(self.recent)[:1])]
        else:
            memories += enumerate(self.recent, 1)
        reading = tracker.recall.read(encoding, memories, self.pointers)
        if reading.presence <= (FOUND_AGAIN if searching else 0):
            return Look(window, encoding, reading, Estimate(np.zeros(self.size, np.float32), 0.0), None)
        probability = window.place(snapped(reading.logits, frame[window.area]))
        return Look(window, encoding, reading, Estimate(probability, reading.quality), box_of(probability > 0.5))

    def _seed_memory(self, window: Window) -> Memory:
        frame, mask = (window.crop(image, self.tracker.size) for image in self.first)
        return self.tracker.recall.seed(self.tracker.sam.encode(frame), mask)
