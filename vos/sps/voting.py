"""From boxes to masks: SPS eq. 17-18, then the consensus voting of Faktor and Irani (2014)."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scipy import sparse, special

from vos.errors import require_count
from vos.sps.codes import nearest_vectors, principal_axes
from vos.sps.matching import GAMMA_SPACE, placement


def motion_edges(flow: np.ndarray) -> np.ndarray:
    """[H, W]: how sharply the flow changes, widened because flow is blurrier than outlines are."""
    return cv2.blur(sum(np.abs(cv2.Sobel(flow, -1, across, 1 - across)).sum(axis=2) for across in (0, 1)), (5, 5))


def boundary_motion(members: np.ndarray, lengths: sparse.csr_array, motion: sparse.csr_array) -> np.ndarray:
    """F(L) for regions `members` [R, S]: the mean of the motion along each one's outline.

    `lengths` and `motion` [S, S] hold each border's length and the motion summed along it.
    """
    total, length = (((borders @ members.T).T * ~members).sum(axis=1) for borders in (motion, lengths))
    return total / np.maximum(length, 1)


def saliency(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Eq. 17 for each superpixel: how often proposals cover it, weighted by their motion.

    This follows the paper's text. Its formula divides by the number of covering proposals, which cancels the count.
    """
    return weights @ members / max(weights.sum(), 1e-9)


def prior(points: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Eq. 18 at (x, y) `points` [N, 2]. As printed it is 0.975 at the box's edge; this is 0.54 there."""
    offsets = (points - placement(box)[:2]) / (box[2:] - box[:2])
    return np.exp(-GAMMA_SPACE * np.square(offsets / 2).sum(axis=1))


@dataclass(frozen=True)
class Consensus:
    """`conf/seeder/sps_paper.yaml` explains the settings."""

    reach: int
    neighbours: int
    iterations: int
    restart: float
    components: int
    colour: float
    position: float
    speed: float

    def __post_init__(self) -> None:
        for key in ("neighbours", "components"):
            require_count(f"seeder.consensus.{key}", getattr(self, key))
        require_count("seeder.consensus.reach", self.reach, 0)

    def descriptors(self, appearance: np.ndarray, places: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """[S, D], from the superpixels' `appearance`, which ends in their colour, and two cues from 0 to 1."""
        centred = torch.from_numpy(appearance - appearance.mean(axis=0))
        looks = (centred @ principal_axes(centred, self.components)).numpy()
        cues = self.colour * appearance[:, -3:], self.position * places, self.speed * speeds[:, None]
        return np.hstack([looks, *cues], dtype=np.float32)

    def graph(self, descriptors: list[np.ndarray]) -> sparse.csr_array:
        """Row-normalised weights from each frame's superpixels [S, D] to their nearest within `reach` frames."""
        starts = np.cumsum([0, *map(len, descriptors)])
        everything, count = np.vstack(descriptors), min(self.neighbours, *map(len, descriptors))
        distances, columns = [], []
        for frame in range(len(descriptors)):
            first, last = starts[max(frame - self.reach, 0)], starts[min(frame + self.reach + 1, len(descriptors))]
            found = nearest_vectors(descriptors[frame], everything[first:last], count)
            distances.append(found[0])
            columns.append(found[1] + first)
        squared = np.vstack(distances)
        weights = special.softmax(-squared / max(squared.mean(), 1e-9), axis=1)
        rows = np.arange(len(weights) + 1) * count
        return sparse.csr_array((weights.ravel(), np.vstack(columns).ravel(), rows), shape=(len(weights),) * 2)

    def __call__(self, votes: list[np.ndarray], descriptors: list[np.ndarray]) -> list[np.ndarray]:
        """Each superpixel repeatedly takes its neighbours' mean vote, and each frame is rescaled to a peak of one."""
        counts, graph = list(map(len, votes)), self.graph(descriptors)
        starts = np.cumsum([0, *counts[:-1]])

        def rescaled(values: np.ndarray) -> np.ndarray:
            return values / np.repeat(np.maximum.reduceat(values, starts).clip(min=1e-9), counts)

        first = current = rescaled(np.concatenate(votes))
        for _ in range(self.iterations):
            current = rescaled((1 - self.restart) * (graph @ current) + self.restart * first)
        return np.split(current.astype(np.float32), starts[1:])
