"""Looking closely at a frame, and telling which of the objects on several frames are one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.judge_weights import SHIPPED, load_judge
from vos.pixels.cues import Background
from vos.pixels.flow import Flow
from vos.pixels.geometry import distance_to, grow, spread
from vos.pixels.stretches import stretches
from vos.sam.model import load_sam, require_side
from vos.seeding.base import Seed, Seeder
from vos.seeding.instances import Detector
from vos.seeding.keyframes.categories import class_named
from vos.seeding.keyframes.choice import objects_on
from vos.seeding.keyframes.judging import Judging
from vos.seeding.keyframes.keyframe import Candidate, Keyframe, Picks, Proposal, mean_under
from vos.seeding.keyframes.outline import Outliner
from vos.seeding.keyframes.proposals import Proposer, blobs_in, union_of
from vos.seeding.keyframes.rules import Rules
from vos.video.base import Video
from vos.video.masks import MAX_OBJECTS


class KeyframeSeeder(Seeder):
    """`vos.tracking.discovery` asks it about whichever frames the tracks do not explain.

    `conf/seeder/keyframes.yaml` explains the settings.
    """

    def __init__(
        self,
        sam: str,
        checkpoint: str | None,
        detector: Detector | None,
        flow: Flow,
        proposals: Proposer,
        outline: dict[str, Any],
        rules: Rules,
        confidence: dict[str, float],
        keyframes: int,
        size: int,
        outline_size: int,
        objects: int | str,
        category: str | list[str] | None,
        frame: int | None,
        weight: float,
    ) -> None:
        require_count("seeder.keyframes", keyframes)
        require_side("seeder.size", size)
        self.objects = objects.casefold() if isinstance(objects, str) else objects
        require(
            self.objects in ("auto", "all", *range(1, MAX_OBJECTS + 1)),
            f"seeder.objects={objects} is not allowed: give auto, all, or a number from 1 to {MAX_OBJECTS}.",
        )
        self.sam_name, self.weights = sam, checkpoint or SHIPPED
        self.detector, self.flow, self.proposer, self.rules = detector, flow, proposals, rules
        self.keyframes, self.size, self.frame, self.weight = keyframes, size, frame, weight
        self.outliner, self.confidence, self.classes = Outliner(outline_size, **outline), confidence, set[str]()
        if category:
            require(detector, "seeder.category needs the detector: remove seeder.detector=null.")
            known = detector.classes() if detector else []
            self.classes = {
                class_named(word, known) for word in (category if isinstance(category, list) else [category])
            }
            self.objects = "all" if self.objects == "auto" else self.objects

    @property
    def takes_still_objects(self) -> bool:
        """Whether the most prominent object stands in where nothing moves."""
        return self.objects != "all" and not self.classes

    def check(self, video: Video) -> None:
        video.index_of(self.frame)

    def load(self, hardware: Hardware) -> None:
        judge, blueprint = load_judge(self.weights)
        judge.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.sam, self.trunk = (load_sam(one, hardware) for one in (self.sam_name, blueprint.trunk_for(self.sam_name)))
        self.judged = Judging(judge, self.trunk, self.flow, self.size, self.rules)
        if self.detector:
            self.detector.load(hardware)

    def propose(self, video: Video, key: Keyframe, tracked: np.ndarray) -> None:
        """Give `key` its candidates, unless the `tracked` pixels explain all that is wanted on it."""
        if self.classes and self.detector:
            found = self.detector(key.frame)
            parts = self.proposer.detected(key, self.trunk, found.where(np.isin(found.names, list(self.classes))))
            key.wanted = np.max([0 * key.wanted, *(part.mask * np.float32(part.detection) for part in parts)], axis=0)
            key.candidates = [self.candidate(key, (part,)) for part in parts]
            return
        groups = self.proposer.joined(key, self.parts(key, tracked), self.objects != "all")
        key.candidates = [self.candidate(key, group) for group in groups]

    def parts(self, key: Keyframe, tracked: np.ndarray, every_detection: bool = False) -> list[Proposal]:
        """Proposals that cover the blobs of the map that are not `tracked`."""
        most = (
            MAX_OBJECTS
            if self.objects == "all"
            else self.rules.blobs + (self.objects if isinstance(self.objects, int) else 0)
        )
        blobs = blobs_in(key.wanted > 0.5, key.wanted, most)
        blobs = [blob for blob in blobs if mean_under(blob, grow(tracked, 1)) < 1 - self.proposer.leftover]
        parts = []
        if self.detector and every_detection:
            parts = self.proposer.detected(key, self.trunk, self.detector(key.frame))
        elif self.detector and blobs:
            found = self.detector(key.frame)
            sizes = (found.boxes[:, 2:] - found.boxes[:, :2]).prod(axis=1) ** 0.5
            interest = found.means_of(key.wanted * key.preference) * sizes
            marked = found.means_of(key.wanted * np.any(blobs, axis=0)) > self.proposer.gesture / 2
            found = found.where(np.sort([at for at in np.argsort(-interest) if marked[at]][: 2 * most]).astype(int))
            parts = self.proposer.supported(key, self.proposer.detected(key, self.trunk, found))
        for blob in blobs:
            parts += self.proposer.undetected(key, self.trunk, blob, union_of(parts, key))
        return self.proposer.without_reflections(key, parts)

    def candidate(self, key: Keyframe, parts: tuple[Proposal, ...]) -> Candidate:
        mask = union_of(parts, key)
        near = distance_to(mask) <= self.rules.surroundings * mask.sum() ** 0.5
        agreement = key.wanted[mask].sum() / np.count_nonzero(mask | (near & (key.wanted > 0.5)))
        solidity = np.average([part.solidity for part in parts], weights=[part.mask.sum() for part in parts])
        cut = sum(edge.any() for edge in (mask[0], mask[-1], mask[:, 0], mask[:, -1]))
        quality = float(agreement * solidity * self.rules.cut_off**cut)
        return Candidate(parts, mask, key.embedding(mask), mean_under(mask, key.movement), key.salience(mask), quality)

    def survey(self, video: Video) -> list[Keyframe]:
        """The keyframes of the video's first stretch, each with its scored candidates."""
        stretch = next(stretches(video.forwards(), self.rules.stretch, self.rules.repeat))
        frames, keyframes = stretch.frames, []
        background = Background.over(frames)
        for position in spread(len(frames), self.keyframes):
            keyframes.append(key := self.judged(frames, position, background, stretch.indices[position][0]))
            self.propose(video, key, np.zeros(key.grid, bool))
        return keyframes

    def choose(self, keyframes: list[Keyframe]) -> list[Picks]:
        """The candidates as objects, most salient first. Each object's first pick is the best one to start from."""
        return objects_on(keyframes, self.rules, self.weight)

    def seed(self, video: Video, key: Keyframe, pick: Candidate) -> Seed:
        return Seed(
            key.index, self.outliner(self.sam, key, pick).view(np.uint8), pick.quality, self.reason(video, pick)
        )

    def reason(self, video: Video, pick: Candidate | None) -> str:
        """Why this candidate was chosen, or none was."""
        if self.classes:
            return f"the detector sees {'a ' + pick.category if pick else 'no ' + ' or '.join(sorted(self.classes))}"
        if pick is None:
            return "nothing in the video moves or stands out"
        if pick.movement < self.proposer.support:
            return "nothing moves, so this is the most prominent object"
        return f"this {pick.category} moves by itself" + f", in {len(pick.parts)} parts" * (len(pick.parts) > 1)

    def seeds(self, video: Video) -> Iterator[Seed]:
        """The first stretch's most salient object, for callers that have no tracker."""
        if objects := self.choose(self.survey(video)):
            yield self.seed(video, *next(iter(objects[0].items())))
        else:
            yield Seed(0, np.zeros(video.size, np.uint8), 0.0, self.reason(video, None))
