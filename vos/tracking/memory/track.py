"""Which frames the network sees, and through which window."""

from dataclasses import replace

import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.geometry import Box, box_of, size_of
from vos.pixels.pyramid import Pyramid
from vos.pixels.window import Window
from vos.sam.memory import OLDEST, Recall
from vos.sam.model import load_sam, require_side, side_for
from vos.threads import in_parallel
from vos.timing import stage
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.carry.carrier import Carrier
from vos.tracking.carry.evidence import Still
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
        carrier: Carrier,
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
        self.interval, self.cpu_interval, self.agreement, self.carrier = interval, cpu_interval, agreement, carrier
        self.refiner = refiner if refine else None

    def load(self, hardware: Hardware) -> None:
        self.look_ahead = self.interval or (1 if hardware.device.type == "cuda" else self.cpu_interval)
        self.recall = Recall(load_sam(self.sam_name, hardware))
        self.carrier.load(hardware)
        if self.refiner:
            self.refiner.load(hardware)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        return MemoryTrack(self, frame, mask)


class MemoryTrack(Track):
    def __init__(self, tracker: MemoryTracker, frame: np.ndarray, mask: np.ndarray) -> None:
        self.tracker, self.size, box = tracker, size_of(frame), box_of(mask)
        assert box
        self.course = Course(self.size, box, int(np.count_nonzero(mask)), tracker.look_ahead, tracker.steering)
        self.bank = MemoryBank(
            tracker.recall, frame, mask, Window.around(self.size, box, tracker.margin), tracker.memories
        )
        self.last: Still | None = Still(Pyramid(frame), Estimate(mask.astype(np.float32), 1.0), box)
        self.previous, self.side = frame, 0

    def lose(self) -> None:
        self.course.state, self.last = State.GONE, None

    def step(self, frame: np.ndarray) -> Estimate:
        return self.steps([frame])[0]

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        estimates: list[Estimate] = []
        while ahead := frames[len(estimates) :]:
            was_gone = self.course.state is State.GONE
            clean = self.last and self.course.state is not State.TOUCHING  # or there is no mask to carry
            estimates += self._leap(ahead[: self.course.leap(len(ahead)) if clean else 1])
            if self.course.state is State.GONE and not was_gone:
                gone = Estimate(estimates[-1].probability, estimates[-1].confidence, gone=True)
                return estimates[:-1] + [gone] * (len(frames) - len(estimates) + 1)
        return estimates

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
        neighbours, self.previous = [self.previous, *frames[:-1]], frames[-1]
        self.last = self._still(frames[-1], neighbours[-1], seen)
        between = self._between(before, frames[:-1], neighbours, self.last) if before else []
        return [*between, self.last.estimate]

    def _between(
        self, before: Still, frames: list[np.ndarray], neighbours: list[np.ndarray], after: Still
    ) -> list[Estimate]:
        """Estimates for the `frames` within a leap. Each has the frame before it among `neighbours`."""
        tracker, carried = self.tracker, list(range(len(frames)))

        def observe(at: int, box: Box) -> Still:
            carried.remove(at)
            with stage("track"):
                seen = self._find(frames[at], Window.around(self.size, box, tracker.margin))
            return self._still(frames[at], neighbours[at], seen)

        with stage("carry"):
            estimates = tracker.carrier.fill(before, frames, after, tracker.agreement, observe)
        self.course.pace(len(frames) + 1, len(carried) == len(frames))
        if carried and tracker.refiner and tracker.refiner.reaches_out(after.box, after.estimate.probability):
            with stage("refine"):
                mended = in_parallel(lambda at: self._mended(frames[at], neighbours[at], estimates[at]), carried)
            for at, estimate in zip(carried, mended, strict=True):
                estimates[at] = estimate
        return estimates

    def _still(self, frame: np.ndarray, neighbour: np.ndarray, seen: Observation) -> Still:
        with stage("refine"):
            return Still(Pyramid(frame), self._mended(frame, neighbour, seen.estimate), seen.box)

    def _mended(self, frame: np.ndarray, neighbour: np.ndarray, estimate: Estimate) -> Estimate:
        refiner = self.tracker.refiner
        return replace(estimate, probability=refiner(frame, neighbour, estimate.probability)) if refiner else estimate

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
