"""Test-time augmentation and the dense CRF, round any tracker."""

import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.views import View
from vos.pixels.geometry import size_of
from vos.tracking.base import Estimate, NoTracker, Track, Tracker
from vos.tracking.crf import DenseCrf
from vos.video.base import Video


def refined(tracker: Tracker, views: int, crf: bool) -> Tracker:
    require_count("tta", views)
    require(isinstance(crf, bool), f"crf={crf} is not allowed: give true or false.")
    refinable = not isinstance(tracker, NoTracker) or (views == 1 and not crf)
    require(
        refinable, "crf and tta refine a tracker's masks, and tracker=none has none: drop them, or choose a tracker."
    )
    if views > 1 and tracker.average_views(views):
        views = 1
    return RefinedTracker(tracker, views, DenseCrf() if crf else None) if views > 1 or crf else tracker


class RefinedTracker(Tracker):
    """Averages a whole track for each view, then applies the CRF. Neither feeds back into the tracks."""

    def __init__(self, inner: Tracker, views: int, crf: DenseCrf | None) -> None:
        self.inner, self.views, self.crf = inner, views, crf

    def load(self, hardware: Hardware) -> None:
        self.inner.load(hardware)
        self.device, self.look_ahead = hardware.device, self.inner.look_ahead

    def announce(self, video: Video) -> None:
        self.inner.announce(video)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        views = [view for view in View.several(self.views, random) if view.labels(mask).any()]
        return RefinedTrack(
            self, [(view, self.inner.start(view.image(frame), view.labels(mask), random)) for view in views]
        )


class RefinedTrack(Track):
    def __init__(self, tracker: RefinedTracker, tracks: list[tuple[View, Track]]) -> None:
        self.tracker, self.tracks = tracker, tracks

    def lose(self) -> None:
        for _, track in self.tracks:
            track.lose()

    def step(self, frame: np.ndarray) -> Estimate:
        return self.steps([frame])[0]

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        by_view = [track.steps([view.image(frame) for frame in frames]) for view, track in self.tracks]
        return [self._combine(frame, estimates) for frame, *estimates in zip(frames, *by_view, strict=True)]

    def _combine(self, frame: np.ndarray, estimates: list[Estimate]) -> Estimate:
        size, crf = size_of(frame), self.tracker.crf
        undone = [view.undo(one.probability, size) for (view, _), one in zip(self.tracks, estimates, strict=True)]
        probability = np.mean(undone, axis=0)
        if crf:
            probability = crf.refine(frame, probability, self.tracker.device)
        return Estimate(probability, float(np.mean([one.confidence for one in estimates])))
