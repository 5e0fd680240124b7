"""SPS end to end: a mask on every frame, with no tracker and no mask-supervised model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.flow import Flow, without_camera
from vos.pixels.geometry import fit, resize, size_of, spread
from vos.seeding.base import Seed, Seeder
from vos.seeding.motion import STILL
from vos.sps import voting
from vos.sps.bank import Bank
from vos.sps.discovery import BankBuilder
from vos.sps.library import Library
from vos.sps.matching import Coded, Matcher, References, placement, similarity
from vos.sps.regions import Regions, likeness, propose
from vos.sps.selection import Selection, containment, region_votes
from vos.timing import stage
from vos.tracking.crf import DenseCrf
from vos.video.base import Video

SIDE = 640
SUPERPIXELS, REGIONS = 1800, 600
BLOCK = 96  # frames that vote together
STEPS = "best", "voting", "selection", "refinement"


@dataclass(frozen=True)
class Localised:
    """A frame and its best proposals, best first."""

    regions: Regions
    coded: Coded
    best: np.ndarray
    scores: np.ndarray
    """From 0 to 1."""
    motion: np.ndarray
    """Eq. 17's F for each of the best."""
    speeds: np.ndarray
    """Of each superpixel, from 0 to 1."""

    @property
    def boxes(self) -> np.ndarray:
        return self.coded.boxes[self.best]


class SpsSeeder(Seeder):
    """`conf/seeder/sps_paper.yaml` explains the settings."""

    def __init__(
        self,
        exemplars: str,
        category: str | None,
        builder: BankBuilder,
        cache: bool,
        matcher: Matcher,
        flow: Flow,
        consensus: voting.Consensus,
        flow_gap: int,
        keyframes: int,
        weight: float,
        partners: float,
        tau: float,
        selected: float,
        threshold: float,
        crf: bool,
        doubt: float,
        blur: float,
        last_step: str,
    ) -> None:
        require(last_step in STEPS, f"seeder.last_step={last_step} is not known: choose from {', '.join(STEPS)}.")
        require(tau > 0, "seeder.tau must be above 0.")
        require_count("seeder.keyframes", keyframes)
        require_count("seeder.flow_gap", flow_gap)
        self.library = Library(exemplars, category, builder, cache)
        self.matcher, self.flow, self.flow_gap, self.keyframes = matcher, flow, flow_gap, keyframes
        self.weight, self.tau, self.threshold, self.last_step = weight * partners, tau, threshold, last_step
        self.consensus, self.selected, self.doubt, self.blur = consensus, selected, doubt, blur
        self.crf = DenseCrf() if crf and last_step == "refinement" else None

    def check(self, video: Video) -> None:
        self.library.check(video)

    def load(self, hardware: Hardware) -> None:
        self.library.load(hardware)
        self.device = hardware.device

    def seeds(self, video: Video) -> Iterator[Seed]:
        """Selects jointly on the keyframes. Every other frame then joins them, as in stage II, a block at a time."""
        bank = self.library.bank(video)
        keys = self._localise(video, spread(len(video), self.keyframes), bank)
        with stage("selection"):
            picks = dict(zip(keys, self._select(list(keys.values())), strict=True))
        chosen = [(position, keys[index].best[picks[index]]) for position, index in enumerate(keys)]
        anchors = References([frame.coded for frame in keys.values()], np.array(chosen))
        for part in np.array_split(np.arange(len(video)), -(-len(video) // BLOCK)):
            block = part.tolist()
            frames = keys | self._localise(video, [index for index in block if index not in keys], bank)
            with stage("selection"):
                choices = [picks[index] if index in keys else self._join(frames[index], anchors) for index in block]
            with stage("voting"):
                votes = self._votes([frames[index] for index in block], choices, bank)
            for index, picture, choice, vote in zip(block, video.read(block), choices, votes, strict=True):
                frame = frames[index]
                probability = resize(self._soft_map(picture, frame, vote), video.size)
                confidence = float(frame.regions.likeness(bank.prototype)[frame.best[choice]])
                reason = f"it matches the photos of {bank.category}"
                yield Seed(index, (probability > 0.5).view(np.uint8), confidence, reason, probability=probability)

    def _localise(self, video: Video, indices: Sequence[int], bank: Bank) -> dict[int, Localised]:
        small = (
            [resize(image, fit(video.size, SIDE)) for image in pair] for pair in video.pairs(indices, self.flow_gap)
        )
        return {
            index: self._match(frame, neighbour, bank) for index, (frame, neighbour) in zip(indices, small, strict=True)
        }

    def _match(self, frame: np.ndarray, neighbour: np.ndarray, bank: Bank) -> Localised:
        with stage("flow"):
            flow = without_camera(self.flow(frame, neighbour))
        with stage("features"):
            pyramid = self.library.builder.features(frame)
        with stage("proposals"):
            regions = propose(frame, pyramid.levels[-1], SUPERPIXELS, REGIONS, flow)
        with stage("matching"):
            coded = Coded(regions.boxes, bank.coder(pyramid.describe(regions.boxes)))
            # A box round the object and one round the spray beside it have similar templates; their masks differ.
            best, scores = self.matcher(coded, bank.exemplars, regions.likeness(bank.prototype))
        with stage("voting"):
            pieces, edges = regions.superpixels, voting.motion_edges(flow)
            motion = voting.boundary_motion(regions.members[best], pieces.borders(), pieces.borders(edges))
            speeds = np.hypot(*pieces.mean(flow).T)
            speeds = np.minimum(speeds / (np.quantile(speeds, 0.99) + STILL), 1)
        spread_out = (scores - scores.min()) / np.ptp(scores) if np.ptp(scores) else np.ones_like(scores)
        return Localised(regions, coded, best, spread_out, motion + 1e-6, speeds)

    def _data(self, frame: Localised) -> np.ndarray:
        if self.last_step == "best":
            return frame.scores
        return region_votes(frame.scores, containment(frame.regions.overlaps(frame.best)), self.tau)

    @property
    def _pair_weight(self) -> float:
        return self.weight if STEPS.index(self.last_step) >= STEPS.index("selection") else 0

    def _select(self, frames: list[Localised]) -> list[int]:
        chosen = np.array([(position, region) for position, frame in enumerate(frames) for region in frame.best])
        everyone = References([frame.coded for frame in frames], chosen)
        alike = np.zeros((len(chosen),) * 2)
        if self._pair_weight:
            alike = np.vstack([similarity(frame.coded, frame.best, everyone) for frame in frames])
        return Selection([self._data(frame) for frame in frames], 1 - (alike + alike.T) / 2, self._pair_weight).solve()

    def _join(self, frame: Localised, anchors: References) -> int:
        alike = similarity(frame.coded, frame.best, anchors).mean(axis=1) if self._pair_weight else 0
        return int(np.argmax(self._data(frame) + self._pair_weight * alike))

    def _votes(self, frames: list[Localised], choices: list[int], bank: Bank) -> list[np.ndarray]:
        """How strongly each superpixel of each frame belongs to the object."""
        pairs = list(zip(frames, choices, strict=True))
        if self.last_step != "refinement":
            return [frame.regions.members[frame.best[choice]].astype(np.float32) for frame, choice in pairs]
        votes, places = [], []
        for frame, choice in pairs:
            regions, members = frame.regions, frame.regions.members[frame.best]
            centres = placement(regions.superpixels.boxes.astype(np.float32))[:, :2]
            salient = voting.saliency(members, frame.motion * frame.scores)
            salient = (1 - self.selected) * salient / max(salient.max(), 1e-9) + self.selected * members[choice]
            prior = voting.prior(centres, frame.boxes[choice]) * likeness(regions.appearance, bank.prototype)
            votes.append(salient * prior)
            places.append(centres / SIDE)
        appearance, speeds = zip(*((frame.regions.appearance, frame.speeds) for frame in frames), strict=True)
        descriptors = self.consensus.descriptors(np.vstack(appearance), np.vstack(places), np.concatenate(speeds))
        return self.consensus(votes, np.split(descriptors, np.cumsum(list(map(len, votes)))[:-1]))

    def _soft_map(self, picture: np.ndarray, frame: Localised, vote: np.ndarray) -> np.ndarray:
        """Rescaled so that one half is the threshold, as in every other soft map."""
        labels, doubt = frame.regions.superpixels.labels, self.doubt if self.crf else 0
        soft = np.interp(vote, [0, self.threshold, 1], [doubt, 0.5, 1 - doubt])
        soft = cv2.GaussianBlur(soft.astype(np.float32)[labels], (0, 0), self.blur if self.crf else 1)
        return self.crf.refine(resize(picture, size_of(soft)), soft, self.device) if self.crf else soft
