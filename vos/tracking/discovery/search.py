"""The search of one stretch: look where something is unexplained, follow what is there, and keep whole tracks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from vos.errors import require
from vos.pixels.geometry import resize_labels, spread
from vos.seeding.keyframes import KeyframeSeeder
from vos.seeding.keyframes.choice import total_score
from vos.seeding.keyframes.keyframe import Candidate, Keyframe, Picks, mean_under
from vos.timing import stage
from vos.tracking.base import Estimate, Track, Tracker
from vos.tracking.discovery.identities import signature
from vos.tracking.discovery.reconcile import reconcile
from vos.tracking.discovery.scan import Scan
from vos.tracking.discovery.trail import Patch, Trail, better_half
from vos.video.base import Video
from vos.video.masks import MAX_OBJECTS


@dataclass
class Search:
    """`frames` and their `indices` in the video are by position. Those before `first` are held over from the stretch
    before, as are the first `trails`."""

    video: Video
    seeder: KeyframeSeeder
    tracker: Tracker
    random: np.random.Generator
    frames: dict[int, np.ndarray]
    indices: dict[int, list[int]]
    first: int
    trails: list[Trail]
    keyframes: dict[int, Keyframe] = field(default_factory=dict)
    rejected: list[Trail] = field(default_factory=list)
    passed_over: dict[Candidate, tuple[Keyframe, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rules, self.end = self.seeder.rules, max(self.frames) + 1
        self.scan = Scan(self.frames, self.rules.surprise)

    def run(self, still: bool) -> list[Trail]:
        """The trails to keep, most salient first. With `still`, a still object will do if nothing moves."""
        for trail in self.trails:
            trail.track = self._extend(trail, trail.track, range(self.first, self.end))
        self._reconcile_old()
        fixed = [at for at in self._positions if self.seeder.frame in list(map(self.video.number, self.indices[at]))]
        for position in sorted({*self._routine(), *fixed}):
            self._examine(position)
        self._follow_candidates(fixed)
        fruitless = 0
        while fruitless < self.rules.fruitless and (due := self._most_unexplained()) is not None:
            self._examine(due)
            if not self._follow_candidates():
                fruitless += 1
                self.scan.dismiss(due, self.trails)
        if still and not self.trails:
            self._follow_still_object(fixed)
        elsewhere = self.trails or any(key.candidates for key in self.keyframes.values())
        require(
            not (fixed and elsewhere) or any(fixed[0] in trail.patches for trail in self.trails),
            f"No object was found on frame {self.seeder.frame} of {self.video.name}: choose another seeder.frame.",
        )
        return self._chosen()

    @property
    def _positions(self) -> range:
        return range(self.first, self.end)

    def _routine(self) -> list[int]:
        """Evenly spread keyframes, and few while a subject is in view throughout."""
        length, rules = len(self._positions), self.rules
        count = min(self.seeder.keyframes, max(2, length * self.video.selection.stride // rules.spacing))
        if self.seeder.objects != "all" and any(trail.track for trail in self.trails):
            count = -(-length // rules.routine)
        return [self.first + at for at in spread(length, count)]

    def _most_unexplained(self) -> int | None:
        """The frame to look at next. Unless all objects are wanted, frames that have a subject need no look."""
        gaps = {at: min(abs(at - other) for other in self.keyframes) for at in self._positions}
        empty = [at for at in gaps if gaps[at] and not any(at in trail.patches for trail in self.trails)]
        if not self.scan.steady:
            return max((at for at in empty if gaps[at] >= self.rules.spacing), key=gaps.__getitem__, default=None)
        with stage("scan"):
            far = [at for at in (gaps if self.seeder.objects == "all" else empty) if gaps[at] > self.rules.spacing // 2]
            areas = {at: int(self.scan.unexplained(at, self.trails + self.rejected).sum()) for at in far}
        return max((at for at in areas if areas[at] > 1), key=areas.__getitem__, default=None)

    def _examine(self, position: int, propose: bool = True) -> None:
        with stage("seed"):
            pictures, start = list(self.frames.values()), min(self.frames)
            key = self.seeder.judged(pictures, position - start, self.scan.background, self.indices[position][0])
            self.keyframes[position] = key
            if propose or not self.seeder.takes_still_objects:
                self.seeder.propose(self.video, key, self._tracked(position))

    def _tracked(self, position: int) -> np.ndarray:
        key = self.keyframes[position]
        present = (trail for trail in self.trails + self.rejected if position in trail.patches)
        covered = (trail.coverage(position, key) > self.rules.covered for trail in present)
        return np.any([np.zeros(key.grid, bool), *covered], axis=0)

    def _follow_candidates(self, fixed: list[int] | None = None) -> bool:
        """Start a trail for each object that none explains, while they are worth it. Returns whether one was kept."""
        found, failures = False, 0
        while failures < self.rules.fruitless and (picks := self._next_object(fixed or [])):
            key, pick = next(iter(picks.items()))
            key.candidates.remove(pick)
            if trail := self._start(key, pick):
                if self._believed(trail):
                    found, fixed = self._admit(trail) or found, None
                    continue
                self.rejected.append(trail)
                self.passed_over[pick] = key, "the judge does not believe in its track"
            failures += self.seeder.objects != "all" or not self.scan.steady
        return found

    def _next_object(self, fixed: list[int]) -> Picks | None:
        for position, key in self.keyframes.items():
            tracked = self._tracked(position) if key.candidates else None
            key.candidates = [one for one in key.candidates if mean_under(one.mask, tracked) < self.rules.explained]  # type: ignore[arg-type]
        where = {key: position for position, key in self.keyframes.items()}
        saliences = (
            {trail: trail.salience(self.keyframes) for trail in self.trails} if self.seeder.objects != "all" else {}
        )
        for picks in self.seeder.choose(list(where)):
            if fixed:
                if (key := self.keyframes[fixed[0]]) in picks:
                    return {key: picks[key]}
                continue
            if len(picks) == 1 < len(where) and self._belief_in(picks) < self.rules.lone:
                continue
            # Proposals miss an object on some keyframes. One that half of them show is taken to be on all.
            salience = total_score(picks) * (len(where) / len(picks) if 2 * len(picks) >= len(where) else 1)
            if self._has_room({where[key] for key in picks}, salience, saliences or dict.fromkeys(self.trails, np.inf)):
                return picks
            key, pick = next(iter(picks.items()))
            self.passed_over[pick] = key, "a more salient object is in view"
        return None

    @staticmethod
    def _belief_in(picks: Picks) -> float:
        return max(mean_under(pick.mask, key.wanted) for key, pick in picks.items())

    def _has_room(self, positions: set[int], salience: float, others: dict[Trail, float]) -> bool:
        """Whether an object on these frames is wanted beside the `others` that share most of them."""
        shares = {trail: len(positions & trail.patches.keys()) / len(positions) for trail in others}
        rivals = {trail: one for trail, one in others.items() if shares[trail] > 0.5}
        if self.seeder.objects == "auto":  # a rival counts less where the object has some frames to itself
            return all(salience >= self.rules.equal * shares[trail] * one for trail, one in rivals.items())
        most = MAX_OBJECTS if self.seeder.objects == "all" else int(self.seeder.objects)
        return sum(rival > salience for rival in rivals.values()) < most

    def _start(self, key: Keyframe, pick: Candidate) -> Trail | None:
        """Follow a candidate back to its entrance, and on to the stretch's end. A doubtful one has a trial first."""
        origin = next(position for position, one in self.keyframes.items() if one is key)
        with stage("seed"):
            seed = self.seeder.seed(self.video, key, pick)
        mask = resize_labels(seed.labels, key.frame.shape[:2]) > 0
        if not (patch := Patch.of(Estimate(mask.astype(np.float32), max(part.solidity for part in pick.parts)))):
            return None
        looks = signature(key.frame, mask, pick.embedding, self.rules.colour_bins)
        trail = Trail(seed.without_pixels(), origin, pick.category, looks, {origin: patch})
        behind, ahead = range(origin - 1, min(self.frames) - 1, -1), range(origin + 1, self.end)
        track: Track | None = self.tracker.start(key.frame, mask, self.random)
        if self.trails and self._belief_in({key: pick}) < self.rules.sure and len(ahead) >= self.rules.trial:
            track, ahead = self._extend(trail, track, ahead[: self.rules.trial]), ahead[self.rules.trial :]
            if not self._believed(trail):
                return trail
        if behind:
            self._extend(trail, self.tracker.start(key.frame, mask, self.random), behind)
        trail.track = self._extend(trail, track, ahead)
        return trail

    def _extend(self, trail: Trail, track: Track | None, positions: range) -> Track | None:
        """Returns the track, unless its object has gone."""
        if not track:
            return None
        seen = max(trail.patches, default=self.first) if positions.step > 0 else trail.origin
        for position, estimate in self._estimates(track, positions):
            if patch := Patch.of(estimate):
                trail.patches[position], seen = patch, position
            elif estimate.gone or abs(position - seen) > self.rules.patience:
                return None
        return track

    def _estimates(self, track: Track, positions: range) -> Iterator[tuple[int, Estimate]]:
        remaining = iter(positions)
        while chunk := list(islice(remaining, self.tracker.look_ahead)):
            yield from zip(chunk, track.steps([self.frames[at] for at in chunk]), strict=True)

    def _believed(self, trail: Trail) -> bool:
        """Whether the judge's evidence along the trail bears it out. A short one gets a second keyframe."""
        others = [at for at in trail.patches if at not in self.keyframes]
        if others and len(trail.patches.keys() & self.keyframes.keys()) < 2:
            self._examine(
                max(others, key=lambda at: trail.patches[at].area * abs(at - trail.origin) ** 0.5), propose=False
            )
        lasts = len(trail.patches) >= min(3, len(self.frames))
        doubtful = bool(self.trails) and trail.category == "object"
        if doubtful and any(trail.clings_to(other) > self.rules.clinging for other in self.trails):
            return False
        least = self.rules.lone if doubtful else self.rules.belief
        return lasts and better_half(trail.beliefs(self.keyframes)) >= least

    def _admit(self, trail: Trail) -> bool:
        """Returns whether it is a new object, and not more of a known one."""
        if any(reconcile(old, trail, self.keyframes, self.rules) for old in self.trails):
            return False
        self.trails.append(trail)
        return True

    def _reconcile_old(self) -> None:
        for position, trail in enumerate(self.trails):
            for other in self.trails[:position]:
                if trail.patches and reconcile(other, trail, {}, self.rules, known_apart=True):
                    break

    def _follow_still_object(self, fixed: list[int]) -> None:
        with stage("seed"):
            for position in fixed or sorted(self.keyframes)[len(self.keyframes) // 4 :: 2]:
                key = self.keyframes[position]
                key.wanted = key.thing
                self.seeder.propose(self.video, key, np.zeros(key.grid, bool))
        for picks in self.seeder.choose(list(self.keyframes.values()))[:1]:
            key, pick = next(iter(picks.items()))
            if pick.score >= self.rules.prominent and (trail := self._start(key, pick)):
                self.trails.append(trail)
        for key in self.keyframes.values():
            key.wanted = key.movement

    def _chosen(self) -> list[Trail]:
        saliences = {trail: trail.salience(self.keyframes) for trail in self.trails if trail.patches}
        kept: dict[Trail, float] = {}
        for trail in sorted(saliences, key=lambda trail: -saliences[trail]):
            things = trail.things(self.keyframes)
            # An object that has an id keeps it against all but a much more salient one.
            salience = saliences[trail] / (self.rules.equal if trail.identity else 1)
            wanted = self._has_room(set(trail.patches), salience, kept) and max(things, default=1) >= self.rules.faded
            if not wanted and trail.identity:
                trail.patches, trail.track = {at: one for at, one in trail.patches.items() if at < self.first}, None
            if wanted or trail.identity:
                kept[trail] = saliences[trail]
        return list(kept)
