"""A frame that has been looked at closely, and the objects found on it. Maps and masks lie on the judge's grid."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vos.pixels.geometry import Size, resize, size_of
from vos.sam.encoder import Encoding


@dataclass(frozen=True, eq=False)
class Proposal:
    logits: np.ndarray
    solidity: float
    category: str | None = None
    detection: float = 0.0
    """The detector's class and score, unless only the judge's map prompted this."""

    @cached_property
    def mask(self) -> np.ndarray:
        return self.logits > 0


@dataclass(frozen=True, eq=False)
class Candidate:
    """An object: one proposal, or several that move as one, such as a rider and a mount."""

    parts: tuple[Proposal, ...]
    mask: np.ndarray
    embedding: np.ndarray
    movement: float
    """The judge's belief that it moves by itself, from 0 to 1."""
    score: float
    quality: float
    """From 0 to 1: how likely the mask is to be all of it and no more."""
    match: float = 1.0

    @property
    def classes(self) -> set[str]:
        return {part.category for part in self.parts if part.category}

    @property
    def category(self) -> str:
        return max(self.parts, key=lambda part: part.detection * part.mask.sum()).category or "object"


@dataclass(eq=False)
class Keyframe:
    index: int
    frame: np.ndarray
    encoding: Encoding
    velocity: np.ndarray
    """[h, w, 2], without the camera's."""
    objectness: np.ndarray
    movement: np.ndarray
    """The judge's two maps, as probabilities."""
    wanted: np.ndarray
    """The probability of being what the user asked for: by default, `movement`."""
    preference: np.ndarray
    """From 0 to 1: how much each place counts among what is wanted."""
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def grid(self) -> Size:
        return size_of(self.wanted)

    @property
    def thing(self) -> np.ndarray:
        """The probability of being any object, moving or not."""
        return np.maximum(self.objectness, self.movement)

    def salience(self, coverage: np.ndarray) -> float:
        """How much a mask is the subject: wanted, preferred and large."""
        return mean_under(coverage, self.wanted * self.preference) * float(coverage.mean()) ** 0.5

    def embedding(self, mask: np.ndarray) -> np.ndarray:
        """A unit vector for how the masked part differs from the rest of the frame."""
        total = np.einsum("hw,hwc->c", resize(mask.astype(np.float32), size_of(self._centred)), self._centred)
        return total / max(np.linalg.norm(total), 1e-9)

    @cached_property
    def thumbnail(self) -> np.ndarray:
        return resize(self.frame, self.grid)

    @cached_property
    def _centred(self) -> np.ndarray:
        embedding = self.encoding.embedding[0].float().cpu().numpy()
        return embedding - embedding.mean(axis=(0, 1))


Picks = dict[Keyframe, Candidate]
"""One object, on the keyframes that show it."""


def mean_under(coverage: np.ndarray, values: np.ndarray) -> float:
    """The mean of `values` under a boolean or fractional mask; 0 if that is empty."""
    return float((coverage * values).sum() / max(coverage.sum(), 1e-6))
