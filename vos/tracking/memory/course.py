"""Where a track's object is and where it is heading, which places the next window."""

import math
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from vos.pixels.geometry import Box, Size, hull
from vos.pixels.window import Window


class State(Enum):
    FOLLOWED = auto()
    TOUCHING = auto()
    """The mask has swollen, as it does when a look-alike touches the object. The course is held until they part."""
    OCCLUDED = auto()
    """It is looked for where it was, and then in the whole frame."""
    GONE = auto()
    """It has left the picture, or the shot has ended. Only a search of the whole frame finds it again."""


@dataclass(frozen=True)
class Steering:
    """`conf/tracker/memory.yaml` explains the settings."""

    nearby: int
    swollen: float
    parted: list[float]
    longest_touch: int
    leaving: float
    history: int
    stride: float
    growth: float


class Course:
    def __init__(self, size: Size, box: Box, area: int, interval: int, steering: Steering) -> None:
        self.size, self.box, self.steering = size, box, steering
        self.state, self.waited = State.FOLLOWED, 0
        """For how many passes it has been occluded, or for how many frames touching."""
        self.moves = np.zeros((2, 2))
        """How far the box's two corners last moved in a frame."""
        self.areas = deque([area], maxlen=steering.history)
        self.interval, self.span = interval, max(1, interval // 2)
        """The most frames from one pass to the next: ever, and for now."""

    def window(self, gap: int, margin: float) -> Window | None:
        """Round where the object was and where it will be in `gap` frames. None if it could be anywhere."""
        if self.state is State.GONE or (self.state is State.OCCLUDED and self.waited >= self.steering.nearby):
            return None
        return Window.around(self.size, hull(self.box, self._ahead(gap)), margin)

    def leap(self, ahead: int) -> int:
        """The first of equal leaps over the frames `ahead`. A fast object that goes unseen slips out of its window."""
        side, speed = max(self.areas) ** 0.5, np.hypot(*self.moves.mean(axis=0))
        longest = max(1, int(min(self.span, self.steering.stride * side / max(speed, 1e-6))))
        return math.ceil(ahead / math.ceil(ahead / longest))

    def pace(self, leap: int, carried: bool) -> None:
        """Leaps lengthen while all the frames within them are `carried`, and shorten when they are not."""
        growth = self.steering.growth
        self.span = min(math.ceil(self.span * growth) if carried else max(2, round(leap / growth)), self.interval)

    def touches(self, area: int) -> bool:
        """Whether a mask of this area holds a look-alike too. One that grows by entering the picture does not."""
        growth, (low, high) = area / max(self.areas), self.steering.parted
        if self.state is State.TOUCHING:
            return not low < growth < high and self.waited < self.steering.longest_touch and not self._at_edge
        return self.state is State.FOLLOWED and growth > self.steering.swollen and not self._at_edge

    def update(self, box: Box | None, area: int, gap: int) -> None:
        """Take in what was seen `gap` frames on."""
        if box is None:
            left = self._at_edge and self.areas[-1] < self.steering.leaving * max(self.areas)
            self._enter(State.GONE if left or self.state is State.GONE else State.OCCLUDED, 1)
            self.moves[:] = 0
        elif self.touches(area):
            self._enter(State.TOUCHING, gap)
            self.box = self._ahead(gap)
        else:
            if self.state is State.FOLLOWED:  # in any other state the last box was a guess, and gives no speed
                self.moves = np.subtract(box, self.box).reshape(2, 2) / gap
            self._enter(State.FOLLOWED, 0)
            self.box = box
            self.areas.append(area)

    def _enter(self, state: State, time: int) -> None:
        self.state, self.waited = state, time + self.waited * (state is self.state)

    @property
    def _at_edge(self) -> bool:
        return min(*self.box[:2], self.size[1] - self.box[2], self.size[0] - self.box[3]) <= 0

    def _ahead(self, gap: int) -> Box:
        """A held course goes by the box's slower side, since a side also moves when it is being hidden."""
        held = self.state is State.TOUCHING
        speed = np.median([*self.moves, (0, 0)], axis=0) if held else self.moves.mean(axis=0)
        return hull(self.box + gap * np.tile(speed, 2))
