"""The chance that a frame's mask is right, which here means that its IoU with the truth is over a half."""

import math

import numpy as np

from vos.pixels.geometry import grow
from vos.seeding.keyframes.keyframe import Keyframe
from vos.tracking.discovery.trail import Patch, Trail, better_half


def appraise(trails: list[Trail], keyframes: dict[int, Keyframe], filled: float) -> None:
    """Raise each trail's `belief` and `agreement` to what these keyframes show. It holds the cells `filled` so far."""
    coverages = {trail: trail.coverages(keyframes) for trail in trails}
    agreements = {}
    for key in keyframes.values():
        tracked = np.max([0 * key.wanted, *(one[key] for one in coverages.values() if key in one)], axis=0) > filled
        marked = key.wanted > 0.5
        # An IoU that forgives the one cell by which the judge's coarse map may be off.
        hits = ((tracked & grow(marked, 1)).sum() + (marked & grow(tracked, 1)).sum()) / 2
        agreements[key] = hits / max(tracked.sum() + marked.sum() - hits, 1)
    for trail in trails:
        trail.belief = max(trail.belief, better_half(trail.beliefs(keyframes)))
        trail.agreement = max(trail.agreement, better_half([agreements[key] for key in coverages[trail]]))


def evidence(trail: Trail, patch: Patch) -> dict[str, float]:
    size = min(math.log10(patch.area), 4) / 4
    return {"bias": 1, "belief": trail.belief, "agreement": trail.agreement, "tracking": patch.confidence, "size": size}


def confidence(trail: Trail, patch: Patch, weights: dict[str, float]) -> float:
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in evidence(trail, patch).items())))
