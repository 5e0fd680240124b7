"""Filling in the frames between two that SAM has seen."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from vos.errors import require_count
from vos.hardware import Hardware
from vos.pixels.geometry import Box, box_of, hull
from vos.pixels.pyramid import Pyramid
from vos.threads import in_parallel
from vos.tracking.base import Estimate
from vos.tracking.carry.evidence import CHANNELS, Evidence, Still
from vos.tracking.corrector import Design, load_corrector

SHIPPED = Path(__file__).with_name("carry.safetensors")
DESIGN = Design("carry", CHANNELS, (16, 32, 64, 96))
CERTAIN = 7.0  # a logit whose probability rounds to 255 of 255


class Carrier:
    """`conf/tracker/memory.yaml` explains the settings."""

    def __init__(self, weights: str | None, sliver: int, mismatch: float) -> None:
        require_count("tracker.carrier.sliver", sliver)
        self.weights, self.sliver, self.mismatch = weights or SHIPPED, sliver, mismatch

    def load(self, hardware: Hardware) -> None:
        self.network = load_corrector(self.weights, DESIGN).frozen(hardware.device)

    def fill(
        self,
        before: Still,
        frames: Sequence[np.ndarray],
        after: Still,
        agreement: float,
        observe: Callable[[int, Box], Still],
    ) -> list[Estimate]:
        """Estimates for the `frames` between two known ones, from the middle outwards.

        Where the two sides' masks fall short of `agreement`, or the object comes, goes or is hidden, the frame at that
        position is `observe`d instead, round the given box.
        """
        known = {-1: before, len(frames): after}

        def guess(early: int, at: int, late: int) -> Still | Box:
            return self._guess(known[early], Pyramid(frames[at]), known[late], (at - early) / (late - early), agreement)

        while gaps := [
            (early, (early + late + 1) // 2, late) for early, late in pairwise(sorted(known)) if late > early + 1
        ]:
            for (_, at, _), guessed in zip(gaps, in_parallel(guess, *zip(*gaps, strict=True)), strict=True):
                known[at] = guessed if isinstance(guessed, Still) else observe(at, guessed)
        return [known[at].estimate for at in range(len(frames))]

    def _guess(self, before: Still, picture: Pyramid, after: Still, share: float, agreement: float) -> Still | Box:
        """The frame with a mask that will do, or else where to look."""
        if not (before.box and after.box):
            return before.box or after.box or after
        evidence = Evidence(before, picture, after, share)
        logits = self.network.logits(evidence.maps()).cpu().numpy()
        # The network may take the inside of a large body that rests for scenery.
        np.maximum(logits, CERTAIN, out=logits, where=evidence.unchanged(self.mismatch, self.sliver))
        probability = evidence.window.paste(logits)
        box = box_of(probability > 0.5)
        if box and evidence.agreement(logits > 0, self.sliver) >= agreement and evidence.mismatch() <= self.mismatch:
            confidence = min(before.estimate.confidence, after.estimate.confidence)
            return Still(picture, Estimate(probability, confidence), box)
        return hull(evidence.expected, box or before.box)
