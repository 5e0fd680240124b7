"""Scoring regions against exemplars by appearance and spatial context: SPS eq. 3-8."""

from dataclasses import dataclass

import numpy as np
import torch
from torchvision.ops import box_iou

from vos.errors import require, require_count
from vos.sps.codes import hamming, nearest

GAMMA_APPEARANCE = 80
GAMMA_SPACE = 10
CONTEXT_OVERLAP = 0.5


@dataclass(frozen=True)
class Coded:
    """An image's proposals."""

    boxes: np.ndarray
    """float32 [N, 4] in pixels."""
    codes: np.ndarray
    """uint8 [N, 32]"""


@dataclass(frozen=True)
class References:
    """Chosen proposals of several images, with all the other proposals that give them context."""

    images: list[Coded]
    chosen: np.ndarray
    """int [E, 2]: an image's position, and the proposal's position in it."""

    @property
    def boxes(self) -> np.ndarray:
        return np.array([self.images[image].boxes[proposal] for image, proposal in self.chosen])

    @property
    def codes(self) -> np.ndarray:
        return np.array([self.images[image].codes[proposal] for image, proposal in self.chosen])


def affinity(distance: np.ndarray) -> np.ndarray:
    """Eq. 3's kernel. A Hamming distance is already a squared one."""
    return np.exp(-distance.astype(np.float32) / GAMMA_APPEARANCE)


def placement(boxes: np.ndarray) -> np.ndarray:
    """The paper's x(.): centre and the square root of the area, [..., 3]."""
    corner, opposite = boxes[..., :2], boxes[..., 2:]
    return np.concatenate([(corner + opposite) / 2, np.sqrt((opposite - corner).prod(-1, keepdims=True))], axis=-1)


def context(frame: Coded, regions: np.ndarray, references: References, neighbours: np.ndarray) -> np.ndarray:
    """Eq. 5-8: c(R, O), [R, K], for `regions` of `frame` and each one's `neighbours` [R, K] among the references.

    The paper gives no units. An offset is rescaled from its photo to the frame by the sizes of the matched pair, and
    distances are measured in the size of R. Eq. 6 is one matrix product, which here beats a permutohedral lattice.
    """
    places, boxes = placement(frame.boxes), torch.from_numpy(frame.boxes)
    nearby = (box_iou(boxes[regions], boxes) > CONTEXT_OVERLAP).numpy()
    voters = np.flatnonzero(nearby.any(axis=0))
    weights, matches = [], []
    for image in references.images:
        distance, match = nearest(frame.codes[voters], image.codes, 1)
        weights.append(affinity(distance[:, 0]))
        matches.append(placement(image.boxes[match[:, 0]]))
    owner = references.chosen[:, 0]
    weight, matched = torch.from_numpy(np.array(weights)[owner]), np.array(matches)[owner]
    offsets = (placement(references.boxes)[:, None] - matched) / matched[..., 2:]
    guesses = torch.from_numpy(places[voters] + offsets * places[voters, 2:])  # eq. 5, [E, voters, 3]
    agreement = np.empty(neighbours.shape, np.float32)
    for row, region in enumerate(regions):
        own, unit = torch.from_numpy(places[region]), np.sqrt(GAMMA_SPACE) / places[region, 2]
        ours, theirs = torch.from_numpy(nearby[row, voters]), torch.from_numpy(neighbours[row])
        targets, guessed = (torch.from_numpy(places) - own) * unit, (guesses[:, ours][theirs] - own) * unit
        lengths = targets.square().sum(1)
        exponents = (guessed @ (2 * targets.T)).sub_(lengths).sub_(guessed.square().sum(2, keepdim=True))
        votes = (weight[:, ours][theirs][:, None] @ exponents.clamp_(min=-80).exp_())[:, 0]  # eq. 6
        agreement[row] = torch.exp(-lengths[votes.argmax(1)]).numpy()  # eq. 7-8
    return agreement


def similarity(frame: Coded, regions: np.ndarray, references: References) -> np.ndarray:
    """c * a, [R, E], between `regions` and every reference. Selection's pair term is one minus this."""
    everyone = np.tile(np.arange(len(references.chosen)), (len(regions), 1))
    return context(frame, regions, references, everyone) * affinity(hamming(frame.codes[regions], references.codes))


@dataclass(frozen=True)
class Matcher:
    neighbours: int = 200
    cues: str = "both"
    """`appearance` (eq. 3), `context`, or `both` (eq. 4)."""
    shortlist: int = 60
    """Context can only lower a score, so it is worked out for this many of the best by appearance."""
    keep: int = 30

    def __post_init__(self) -> None:
        require_count("seeder.matcher.neighbours", self.neighbours)
        require_count("seeder.matcher.keep", self.keep)
        known = self.cues in {"appearance", "context", "both"}
        require(known, f"seeder.matcher.cues={self.cues} is not known: choose from appearance, context, both.")

    def __call__(
        self, frame: Coded, exemplars: References, prior: np.ndarray | float = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """The best regions of a frame, best first, and their scores. `prior` multiplies each region's score."""
        distances, neighbours = nearest(frame.codes, exemplars.codes, self.neighbours)
        terms = affinity(distances) * np.reshape(prior, (-1, 1))
        regions = np.argsort(-terms.sum(axis=1), kind="stable")[: max(self.shortlist, self.keep)]
        terms = terms[regions]
        if self.cues != "appearance":
            terms = context(frame, regions, exemplars, neighbours[regions]) * (terms if self.cues == "both" else 1)
        best = np.argsort(-terms.sum(axis=1), kind="stable")[: self.keep]
        return regions[best], terms.sum(axis=1)[best]
