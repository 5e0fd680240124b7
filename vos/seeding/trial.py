"""Trying a keyframe as the seed: whether SAM's memory of it finds what the other keyframes picked."""

from dataclasses import dataclass

import numpy as np

from vos.pixels.geometry import resize, size_of
from vos.sam.memory import SEED_AGE, Recall
from vos.seeding.candidates import Candidate, Keyframe, Picks

TWIN = 0.8  # similarity of looks
CONFIRMED = 0.6


@dataclass(frozen=True)
class Trial:
    start: Keyframe
    overlaps: dict[Candidate, float]

    @classmethod
    def of(cls, start: Keyframe, objects: list[Picks], recall: Recall, size: int) -> "Trial":
        overlaps = {}
        for picks in objects:
            if start in picks:
                memory = recall.seed(start.scene.encoding, resize(picks[start].mask.astype(np.float32), (size, size)))
                for key, pick in picks.items():
                    if key is not start:
                        reading = recall.read(key.scene.encoding, [(SEED_AGE, memory)])
                        found = resize(reading.logits.cpu().numpy(), size_of(pick.mask)) > 0
                        still = key.motion.left_behind(pick.mask)
                        overlaps[pick] = overlap(found, pick.mask, still) * (reading.presence > 0)
        return cls(start, overlaps)

    @property
    def agreement(self) -> float:
        return float(np.mean(list(self.overlaps.values()))) if self.overlaps else 0.5

    def confirms(self, key: Keyframe, picks: Picks) -> bool:
        """Whether `key` may overrule a track: its pick and the seed's memory agree, and no look-alike is in view.

        An object that the start does not show has no track until one of its keyframes begins it.
        """
        if key not in picks or self.start not in picks:
            return key in picks
        pick = picks[key]
        twins = (one for one in key.candidates if one.look @ pick.look > TWIN and not one.meets(pick))
        return self.overlaps[pick] >= CONFIRMED and not any(twins)


def overlap(found: np.ndarray, pick: np.ndarray, still: np.ndarray) -> float:
    """IoU, except that whichever mask alone holds `still` pixels takes both masks' blame for them.

    A loose box takes in scenery that the object touches, and plain IoU cannot tell which keyframe is at fault.
    """
    blame = np.count_nonzero(still & found & ~pick) - np.count_nonzero(still & pick & ~found)
    return float(np.count_nonzero(found & pick) / (np.count_nonzero(found | pick) + blame))
