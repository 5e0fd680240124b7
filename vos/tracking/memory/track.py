"""Which frames the network sees, and through which window."""

import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.geometry import Box, box_of, size_of
from vos.pixels.window import Window
from vos.sam.memory import OLDEST, Recall
from vos.sam.model import load_sam, require_side, side_for
from vos.timing import stage
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.carry import Carrier, Still
from vos.tracking.detail.refiner import Refiner
from vos.tracking.memory.bank import MemoryBank, Observation
from vos.tracking.memory.course import Course, State, Steering


class MemoryTracker(Tracker):
    """`conf/tracker/memory.yaml` explains the settings."""

    def __init__(
        self,
        sam: str,
        size: int,
        smallest: int,
        zoom: float,
        margin: float,
        wider: float,
        memories: int,
        trusted: float,
        found_again: float,
        interval: int | None,
        cpu_interval: int,
        agreement: float,
        slack: float,
        mismatch: float,
        steering: Steering,
        refine: bool,
        refiner: Refiner,
    ) -> None:
        require_side("tracker.size", size)
        require_side("tracker.smallest", smallest)
        require_count("tracker.interval", cpu_interval if interval is None else interval)
        require(memories in range(1, OLDEST + 1), f"tracker.memories={memories} is not allowed: give 1 to {OLDEST}.")
        self.sam_name, self.size, self.smallest, self.zoom = sam, size, smallest, zoom
        self.margin, self.wider, self.steering = margin, wider, steering
        self.memories, self.trusted, self.found_again = memories, trusted, found_again
        self.interval, self.cpu_interval, self.carrier = interval, cpu_interval, Carrier(agreement, slack, mismatch)
        self.refiner = refiner if refine else None

    def load(self, hardware: Hardware) -> None:
        self.look_ahead = self.interval or (1 if hardware.device.type == "cuda" else self.cpu_interval)
        self.recall = Recall(load_sam(self.sam_name, hardware))
        if self.refiner:
            self.refiner.load(hardware)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        track = MemoryTrack(self, frame, mask)
        return self.refiner.around(track, frame) if self.refiner else track


class MemoryTrack(Track):
    def __init__(self, tracker: MemoryTracker, frame: np.ndarray, mask: np.ndarray) -> None:
        self.tracker, self.size, box = tracker, size_of(frame), box_of(mask)
        assert box
        self.course = Course(self.size, box, int(np.count_nonzero(mask)), tracker.steering)
        self.bank = MemoryBank(
            tracker.recall, frame, mask, Window.around(self.size, box, tracker.margin), tracker.memories
        )
        self.last: Still | None = Still(frame, Estimate(mask.astype(np.float32), 1.0))
        self.side = 0
        self.carries = False
        """Whether flow carried this object over the last leap. Until it has, leaps are half as long."""

    def lose(self) -> None:
        self.course.state, self.last = State.GONE, None

    def step(self, frame: np.ndarray) -> Estimate:
        return self.steps([frame])[0]

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        estimates: list[Estimate] = []
        while ahead := frames[len(estimates) :]:
            was_gone = self.course.state is State.GONE
            estimates += self._leap(ahead[: self._reach(len(ahead))])
            if self.course.state is State.GONE and not was_gone:
                gone = Estimate(estimates[-1].probability, estimates[-1].confidence, gone=True)
                return estimates[:-1] + [gone] * (len(frames) - len(estimates) + 1)
        return estimates

    def _reach(self, ahead: int) -> int:
        if self.last is None or self.course.state is State.TOUCHING:  # there is no clean mask to carry
            return 1
        whole = self.carries or 2 * ahead <= self.tracker.look_ahead + 1
        return int(min(ahead if whole else max(1, ahead // 2), self.course.longest_leap))

    def _leap(self, frames: list[np.ndarray]) -> list[Estimate]:
        """Observe the last frame, and fill in the others. A leap that lands badly is shortened."""
        course, before = self.course, self.last
        doubt = 1 - before.estimate.confidence if before and before.box else 1
        while True:
            window = course.window(len(frames), self.tracker.margin * (1 + 2 * doubt**2))
            # A wider second pass would only take in more of a look-alike.
            seen = (self._observe if course.state is State.TOUCHING else self._find)(frames[-1], window)
            just_lost = seen.box is None and course.state in {State.FOLLOWED, State.TOUCHING}
            if len(frames) == 1 or not (just_lost or course.touches(seen.area)):
                break
            frames = frames[: len(frames) // 2]
        if just_lost and window:
            farther = self._find(frames[-1], Window.around(self.size, window.box, self.tracker.wider))
            seen = farther if farther.reading.presence > self.tracker.found_again else seen
        course.update(seen.box, seen.area, len(frames))
        if course.state is State.FOLLOWED and seen.reading.quality > self.tracker.trusted:
            self.bank.remember(seen)
        self.last, self.carries = Still(frames[-1], seen.estimate), True
        with stage("carry"):
            between = self.tracker.carrier.fill(before, frames[:-1], self.last, self._between) if before else []
        return [*between, seen.estimate]

    def _between(self, frame: np.ndarray, box: Box) -> Estimate:
        self.carries = False
        with stage("track"):
            return self._find(frame, Window.around(self.size, box, self.tracker.margin)).estimate

    def _find(self, frame: np.ndarray, window: Window | None) -> Observation:
        """Observe `window`, or search the frame. Look again if the object lies at an edge or was seen from afar."""
        seen, margin = self._observe(frame, window), self.tracker.margin
        if seen.box and window is None and (closer := Window.around(self.size, seen.box, margin)) != seen.window:
            return self._observe(frame, closer)
        for growth in (2, 4, 8):
            if seen.box and seen.window.cuts(seen.box):
                seen = self._observe(frame, Window.around(self.size, seen.box, growth * margin))
        return seen

    def _observe(self, frame: np.ndarray, window: Window | None) -> Observation:
        tracker = self.tracker
        if window is None:
            return self.bank.observe(frame, Window.whole(self.size), tracker.size, tracker.found_again, True)
        # Each new resolution costs another pass over the seed, so small changes of the window leave it as it is.
        side = side_for(tracker.zoom * max(window.size), tracker.smallest, tracker.size)
        self.side = self.side if 2 / 3 < self.side / side < 3 / 2 and side < tracker.size else side
        return self.bank.observe(frame, window, self.side, 0.0, False)
