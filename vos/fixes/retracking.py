"""Following one object away from a corrected frame, for as long as that changes anything."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from vos.fixes.draft import Draft
from vos.fixes.settling import Settling
from vos.pixels.cuts import with_cuts
from vos.pixels.geometry import resize_labels
from vos.pixels.prediction import Prediction
from vos.tracking.base import Estimate, Tracker
from vos.video.base import Video


@dataclass(frozen=True)
class Retracker:
    tracker: Tracker
    """Loaded."""
    settling: Settling
    seed: int

    def __call__(
        self, draft: Draft, label: int, start: int, old: np.ndarray, span: range, on_frame: Callable[[], None]
    ) -> dict[int, float]:
        """Track `label` from its drafted mask at index `start`, which was `old`, both ways within the indices `span`.

        Returns the confidence of each frame that was redrawn.
        """
        video, settling, drawn = draft.video, self.settling, draft[start] == label
        tolerances, confidences = settling.tolerances(old, drawn), {}
        for direction, length in ((1, span[-1] - start), (-1, start - span[0])):
            agreed = absent = 0
            estimates = self._track(video, start, drawn, direction, length)
            for index, estimate in zip(count(start + direction, direction), estimates):
                on_frame()
                found = Prediction(index, estimate.confidence, {1: estimate.probability})
                labels, mask = draft[index], found.labels(video.full_size) > 0
                others = (labels > 0) & (labels != label)
                strayed = mask.any() and others[mask].mean() > settling.most_hidden  # onto another object
                if strayed or not (mask.any() or (labels == label).any()):
                    absent += 1
                elif settling.agree(labels == label, mask & ~others, tolerances):
                    agreed, absent = agreed + 1, 0
                else:
                    agreed = absent = 0
                    draft.redraw(index, label, mask, found.matte(video.full_size))
                    confidences[index] = estimate.confidence
                if agreed == settling.frames or absent == settling.absent_frames:
                    break
        return confidences

    def _track(self, video: Video, start: int, mask: np.ndarray, direction: int, length: int) -> Iterator[Estimate]:
        small = resize_labels(mask, video.size)
        if not (length and small.any()):
            return
        frames = with_cuts(video.forwards(start) if direction > 0 else video.backwards(start))
        track = self.tracker.start(next(frames)[0], small, np.random.default_rng([self.seed, start]))
        chunk: list[np.ndarray] = []
        for frame, cut in islice(frames, length):
            if chunk and (cut or len(chunk) == self.tracker.look_ahead):
                yield from track.steps(chunk)
                chunk = []
            if cut:
                track.lose()
            chunk.append(frame)
        yield from track.steps(chunk)
