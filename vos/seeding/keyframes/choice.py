"""Which candidates on several keyframes are one object, and which of them makes its best seed."""

from collections import Counter

import cv2
import numpy as np

from vos.pixels.colours import strongest
from vos.pixels.geometry import grow
from vos.seeding.keyframes.keyframe import Candidate, Keyframe, Picks, mean_under
from vos.seeding.keyframes.rules import Rules


def objects_on(keyframes: list[Keyframe], rules: Rules, weight: float) -> list[Picks]:
    """Most salient first, each with its best pick first. `weight` is that of looking like the object's other picks."""
    pool = [(key, one) for key in keyframes for one in key.candidates]
    objects = []
    while pool:
        picks = max((_alike(anchor, pool, rules.alike) for _, anchor in pool), key=total_score)
        objects.append({key: picks[key] for key in sorted(picks, key=lambda key: -_worth(key, picks, rules, weight))})
        pool = [(key, one) for key, one in pool if picks.get(key) is not one]
    return objects


def total_score(picks: Picks) -> float:
    return sum(pick.score for pick in picks.values())


def _alike(anchor: Candidate, pool: list[tuple[Keyframe, Candidate]], least: float) -> Picks:
    """On each keyframe, the candidate that is most like `anchor`, if one is like it."""
    likeness = [(2.0 if one is anchor else float(one.embedding @ anchor.embedding), key, one) for key, one in pool]
    return {key: one for alike, key, one in sorted(likeness, key=lambda row: row[0]) if alike >= least}


def _worth(key: Keyframe, picks: Picks, rules: Rules, weight: float) -> float:
    pick = picks[key]
    typical = max(float(np.mean([pick.embedding @ other.embedding for other in picks.values()])), 0)
    # On some frames a mount is missed, or a passer-by is joined. A class that two frames show belongs.
    seen = Counter(name for other in picks.values() for name in other.classes)
    unusual = abs(len(pick.parts) - max(1, sum(times > 1 for times in seen.values())))
    scenery = [mean_under(pick.mask, _left_behind(key, other, picks, rules)) for other in picks if other is not key]
    clean = 1 - float(np.mean(scenery or [0]))
    whole = min(1.0, float(pick.mask.sum() / np.median([other.mask.sum() for other in picks.values()])))
    return pick.quality * pick.score * (typical * whole) ** weight * rules.unusual**unusual * clean**rules.scenery


def _left_behind(key: Keyframe, other: Keyframe, picks: Picks, rules: Rules) -> np.ndarray:
    """What looks the same on both keyframes, and is not the object's on the `other`."""
    change = strongest(cv2.blur(cv2.absdiff(key.thumbnail, other.thumbnail), (3, 3)))
    return (change < rules.unchanged) & ~grow(picks[other].mask, 1)
