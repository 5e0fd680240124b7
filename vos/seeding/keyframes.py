"""The default seeder: Wang et al.'s moving instances, on several frames, chosen by SPS's selection."""

from collections.abc import Iterator

import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.flow import Flow
from vos.pixels.geometry import fit, resize, spread
from vos.sam.memory import load_recall
from vos.sam.model import load_sam, require_side
from vos.seeding.base import Seed, Seeder
from vos.seeding.candidates import MOVES, Candidate, Keyframe, Match, Picks, analyse
from vos.seeding.instances import Detector
from vos.seeding.outline import outline
from vos.seeding.scores import NOISE, Motion
from vos.seeding.selection import UNSET, Selection
from vos.seeding.trial import CONFIRMED, Trial
from vos.video.base import Video
from vos.video.masks import MAX_OBJECTS

SLOW = 6 * NOISE
LONG_GAP = 5  # frames, for motion too slow to show in one
CLOSEST = 5  # frames; keyframes nearer than this tell the same story
SCANNED = 40
CONTENDERS = 3
SAME_OBJECT = 0.6  # similarity of looks
NAMED = 0.65  # of the best match; what matches the exemplars less is some other kind of thing
MINOR = 0.2  # of the main object's score, below which `objects=all` stops


class KeyframeSeeder(Seeder):
    """`size` is SAM's input for a whole keyframe, and `outline_size` for the close look at the seed. `frame` fixes the
    seed's frame, which is otherwise the most trustworthy keyframe."""

    least_match = 0.0

    def __init__(
        self,
        sam: str,
        detector: Detector | None,
        flow: Flow,
        keyframes: int = 6,
        size: int = 512,
        outline_size: int = 512,
        objects: int | str = 1,
        frame: int | None = None,
        weight: float = 1.0,
    ) -> None:
        require_count("seeder.keyframes", keyframes)
        require_side("seeder.size", size)
        require_side("seeder.outline_size", outline_size)
        allowed = objects == "all" or objects in range(1, MAX_OBJECTS + 1)
        require(allowed, f"seeder.objects={objects} is not allowed: give all, or a number from 1 to {MAX_OBJECTS}.")
        self.sam_name, self.detector, self.flow, self.keyframes = sam, detector, flow, keyframes
        self.size, self.outline_size, self.frame, self.weight = size, outline_size, frame, weight
        self.all_objects, self.objects = objects == "all", MAX_OBJECTS if objects == "all" else int(objects)

    def check(self, video: Video) -> None:
        video.index_of(self.frame)

    def load(self, hardware: Hardware) -> None:
        self.sam = load_sam(self.sam_name, hardware)
        self.recall = load_recall(self.sam_name, hardware)
        if self.detector:
            self.detector.load(hardware)

    def match(self, video: Video, frame: np.ndarray) -> Match | None:
        """How to score boxes on this frame against exemplars, for a seeder that has some."""
        return None

    def describe(self, video: Video, pick: Candidate | None) -> tuple[str, float]:
        """Why this candidate was chosen, or none was, and how far to trust that."""
        if pick is None:
            return "nothing in the video moves or stands out", 0.0
        if pick.movement < MOVES:
            return "nothing moves, so this is the most prominent object", 0.3
        kind = "a detected object" if any(part.detected for part in pick.group.parts) else "an object"
        joined = f", in {len(pick.group.parts)} parts," if len(pick.group.parts) > 1 else ""
        return f"it is {kind} that moves{joined} against its surroundings", 1.0

    def seeds(self, video: Video) -> Iterator[Seed]:
        keyframes = self.survey(video)
        objects = self.choose(keyframes)
        fixed = None if self.frame is None else video.index_of(self.frame)
        starts = [key for key in keyframes if any(key in picks for picks in objects)]
        starts = [key for key in starts if key.index == fixed] or starts
        if not starts:
            reason, confidence = self.describe(video, None)
            yield Seed(0, np.zeros(video.size, np.uint8), confidence, reason)
            return
        starts.sort(key=lambda key: -_worth(key, objects))
        trials = [Trial.of(key, objects, self.recall, self.size) for key in starts[:CONTENDERS]]
        best = max(trials, key=lambda trial: _worth(trial.start, objects) ** 0.5 * (0.2 + trial.agreement))
        for key in keyframes:
            if key is best.start:
                yield self._firm(video, best, objects)
            elif confirmed := {
                number: picks[key] for number, picks in enumerate(objects, 1) if best.confirms(key, picks)
            }:
                masks = {
                    number: resize(pick.mask.astype(np.float32), video.size) > 0.5 for number, pick in confirmed.items()
                }
                yield Seed(key.index, _painted(masks), 0.6, "this keyframe outvoted the track", advisory=True)

    def survey(self, video: Video) -> list[Keyframe]:
        """The keyframes, each with its scored candidates."""
        fixed = [] if self.frame is None else [video.index_of(self.frame)]
        count = min(self.keyframes, max(2, len(video) * video.selection.stride // CLOSEST))
        keyframes = self._analyse(video, sorted({*spread(len(video), count), *fixed}))
        if not any(one.movement >= MOVES for key in keyframes for one in key.candidates):
            keyframes += self._analyse(video, self._busiest(video, {key.index for key in keyframes}))
        return sorted(keyframes, key=lambda key: key.index)

    def _analyse(self, video: Video, indices: list[int]) -> list[Keyframe]:
        for gap in (1, LONG_GAP):
            seen = [(pair[0], Motion.between(*pair, self.flow)) for pair in video.pairs(indices, gap)]
            if not seen or np.median([motion.peak for _, motion in seen]) >= SLOW:
                break
        anchors = min(1 + self.objects, 8)
        return [
            analyse(index, frame, motion, self.sam, self.size, self.detector, self.match(video, frame), anchors)
            for index, (frame, motion) in zip(indices, seen, strict=True)
        ]

    def _busiest(self, video: Video, taken: set[int]) -> list[int]:
        """Two more keyframes, from a quick search for an object that passes between the others."""
        indices = [index for index in spread(len(video), SCANNED) if index not in taken]
        small = ([resize(frame, fit(video.size, 320)) for frame in pair] for pair in video.pairs(indices))
        shares = [Motion.between(frame, neighbour, self.flow).moving.mean() for frame, neighbour in small]
        busy = dict(zip(indices, shares, strict=True))
        return sorted(sorted((index for index in busy if 0 < busy[index] < 0.5), key=lambda index: -busy[index])[:2])

    def choose(self, keyframes: list[Keyframe]) -> list[Picks]:
        """Each object in turn is the best consistent choice among the candidates that the earlier ones leave."""
        best_match = max((one.match for key in keyframes for one in key.candidates), default=0)
        least = max(self.least_match, NAMED * best_match)
        pools = {key: [one for one in key.candidates if one.match >= least] for key in keyframes}
        objects: list[Picks] = []
        while len(objects) < self.objects and (picks := _select(pools, self.weight)):
            best = _best(picks)
            if objects and (best.movement < MOVES <= _best(objects[0]).movement):
                break
            if objects and self.all_objects and best.score < MINOR * _best(objects[0]).score:
                break
            objects.append(picks)
            for key, pick in picks.items():
                pools[key] = [one for one in pools[key] if not one.meets(pick)]
        return objects

    def _firm(self, video: Video, trial: Trial, objects: list[Picks]) -> Seed:
        start = trial.start
        present = {number: picks[start] for number, picks in enumerate(objects, 1) if start in picks}
        masks = {number: outline(start, pick.group, self.outline_size) for number, pick in present.items()}
        reason, trust = self.describe(video, _best(objects[0]))
        agreeing = sum(overlap >= CONFIRMED for overlap in trial.overlaps.values())
        if trial.overlaps:
            reason += f"; {agreeing} of {len(trial.overlaps)} other keyframes agree"
        return Seed(start.index, _painted(masks), trust * (0.6 + 0.4 * trial.agreement), reason)


def _select(pools: dict[Keyframe, list[Candidate]], weight: float) -> Picks:
    """SPS's selection, with the candidates' scores as the data term: likeness alone would favour what stands still."""
    everyone = [one for pool in pools.values() for one in pool]
    top = max((one.score for one in everyone), default=0)
    if not top:
        return {}
    looks = np.array([one.look for one in everyone])
    data = [np.array([one.score / top for one in pool]) for pool in pools.values()]
    positions = Selection(data, 1 - looks @ looks.T, weight).solve()
    picks = {
        key: pool[position] for (key, pool), position in zip(pools.items(), positions, strict=True) if position != UNSET
    }
    # Selection fills every keyframe, also those that the object is not on.
    typical = max(
        picks.values(), key=lambda pick: sum(other.score * (pick.look @ other.look) for other in picks.values())
    )
    return {key: pick for key, pick in picks.items() if pick is typical or pick.look @ typical.look >= SAME_OBJECT}


def _best(picks: Picks) -> Candidate:
    return max(picks.values(), key=lambda pick: pick.score)


def _worth(key: Keyframe, objects: list[Picks]) -> float:
    """How well a keyframe shows all the objects, each against its own best."""
    return sum(
        (picks[key].score / _best(picks).score) * min(part.solidity for part in picks[key].group.parts)
        + 1 * (len(objects) > 1)
        for picks in objects
        if key in picks
    )


def _painted(masks: dict[int, np.ndarray]) -> np.ndarray:
    """Ids without overlaps: smaller objects are taken to be in front."""
    labels = np.zeros(next(iter(masks.values())).shape, np.uint8)
    for number, mask in sorted(masks.items(), key=lambda item: -item[1].sum()):
        labels[mask] = number
    return labels
