"""Object proposals on one keyframe: from a detector, and from the motion itself for what no detector knows."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from vos.pixels.geometry import Box, Size, box_of, distance_to, iou, resize, size_of
from vos.sam.encoder import Encoding
from vos.sam.model import INSIDE, Sam, box_prompts
from vos.seeding.scores import Motion

MOST_DETECTED = 8
MOST_BLOBS = 2
MOST_POINTS = 5
SOLID = 0.65  # what a mask needs if no detector vouches for it
SAME = 0.85
SMALLEST = 2e-4  # of the frame
CENTRAL_POINTS = np.array([[0.5, 0.5], [0.3, 0.5], [0.7, 0.5], [0.5, 0.3], [0.5, 0.7]])


@dataclass(frozen=True, eq=False)
class Part:
    mask: np.ndarray
    """Boolean, on the keyframe's grid."""
    solidity: float
    detected: float = 0.0
    """The detector's score; 0 for a proposal that only a point or the motion prompted."""


def solidity(logits: np.ndarray, quality: float) -> float:
    """From 0 to 1: the IoU that SAM expects, times how little the mask depends on where its logits are cut.

    Reflections, spray and dust have no firm outline, and score low.
    """
    return quality * int(np.count_nonzero(logits > 1)) / max(int(np.count_nonzero(logits > -1)), 1)


@dataclass(frozen=True)
class Scene:
    """A whole frame as SAM sees it. Masks come at `size`."""

    sam: Sam
    encoding: Encoding
    size: Size

    @cached_property
    def _centred(self) -> np.ndarray:
        embedding = self.encoding.embedding[0].float().cpu().numpy()
        return embedding - embedding.mean(axis=(0, 1))

    def look(self, mask: np.ndarray) -> np.ndarray:
        """A unit vector for how the masked part differs from the rest of the frame."""
        total = np.einsum("hw,hwc->c", resize(mask.astype(np.float32), size_of(self._centred)), self._centred)
        return total / max(np.linalg.norm(total), 1e-9)

    def detected(self, boxes: np.ndarray, scores: np.ndarray, interest: np.ndarray) -> list[Part]:
        """Masks of the detector's boxes that are of most `interest`."""
        best = np.argsort(-interest, kind="stable")[:MOST_DETECTED]
        parts = []
        for (usual, *others), score in zip(self._readings(*box_prompts(boxes[best])), scores[best], strict=True):
            # A loose box gives a ragged first reading, and a sound one among the others.
            whole = [part for part in others if iou(part.mask, usual.mask) > 0.7 and usual.solidity < SOLID]
            parts.append(replace(max([usual, *whole], key=lambda part: part.solidity), detected=float(score)))
        return parts

    def moving(self, motion: Motion, known: list[Part]) -> list[Part]:
        """Masks prompted by boxes round the moving blobs, and by points on the motion that `known` parts leave over."""
        boxes = np.reshape([box for level in (0.2, 0.5) for box in _blob_boxes(motion, level)], (-1, 4))
        left_over = motion.moving & ~np.any([np.zeros(self.size, bool), *(part.mask for part in known)], axis=0)
        boxed = self._readings(*box_prompts(boxes / np.tile(self.size[::-1], 2)))
        return [part for parts in boxed for part in parts] + self.at(
            _deepest(left_over, motion.strength * motion.centrality)
        )

    def at(self, points: np.ndarray) -> list[Part]:
        """The three readings of each (x, y) point [N, 2], given as fractions of the frame."""
        return [
            part for parts in self._readings(points[:, None], np.full((len(points), 1), INSIDE)) for part in parts[1:]
        ]

    def _readings(self, points: np.ndarray, kinds: np.ndarray) -> list[list[Part]]:
        if not len(points):
            return []
        decoding = self.sam.decode(self.encoding, points, kinds)
        return [
            [
                Part(resize(logits, self.size) > 0, solidity(logits, quality))
                for logits, quality in zip(*prompt, strict=True)
            ]
            for prompt in zip(decoding.logits.cpu().numpy(), decoding.quality.tolist(), strict=True)
        ]


def distinct(parts: list[Part]) -> list[Part]:
    """Without specks, ragged masks and repeats. A detected part stands in for those that repeat it."""
    kept: list[Part] = []
    for part in sorted(parts, key=lambda part: (not part.detected, -part.solidity * (part.detected or 1))):
        sound = part.mask.mean() >= SMALLEST and (part.detected or part.solidity >= SOLID)
        if sound and all(iou(part.mask, other.mask) < SAME for other in kept):
            kept.append(part)
    return kept


def _blob_boxes(motion: Motion, level: float) -> list[Box]:
    mask = cv2.morphologyEx((motion.strength > level).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, blobs = cv2.connectedComponents(mask)
    energy = np.bincount(blobs.ravel(), (motion.strength * motion.centrality).ravel(), count)[1:]
    best = [blob for blob in np.argsort(-energy)[:MOST_BLOBS] if energy[blob] > 0.2 * energy.max()]
    return [box for blob in best if (box := box_of(blobs == blob + 1))]


def _deepest(region: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Points [N, 2] inside `region`, where `weight` is high, and apart from one another, as fractions of the frame."""
    free = np.pad(region, 1)
    points: list[tuple[float, float]] = []
    while len(points) < MOST_POINTS:
        depth = distance_to(~free)[1:-1, 1:-1]
        y, x = map(int, np.unravel_index((np.sqrt(depth) * (depth >= 3) * weight).argmax(), depth.shape))
        if depth[y, x] < 3:
            break
        points.append(((x + 0.5) / depth.shape[1], (y + 0.5) / depth.shape[0]))
        cv2.circle(free.view(np.uint8), (x + 1, y + 1), int(1.5 * depth[y, x]), 0, -1)
    return np.reshape(points, (-1, 2))
