"""Region proposals with masks. As in MCG, they are nodes and unions in a hierarchy of superpixels."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import higra
import numpy as np
import torch
from scipy import ndimage, sparse
from torch import Tensor

from vos.pixels.geometry import size_of

COLOUR_WEIGHT = 1 / 150  # Lab levels against unit feature vectors
SMALLEST, LARGEST = 0.003, 0.9  # of the image


@dataclass(frozen=True)
class Superpixels:
    labels: np.ndarray
    """int32 [H, W], from 0."""
    count: int

    @classmethod
    def of(cls, image: np.ndarray, count: int) -> "Superpixels":
        """A watershed from a grid of about `count` markers."""
        height, width = size_of(image)
        step = max(3, round(np.sqrt(height * width / count)))
        markers = np.zeros((height + 2, width + 2), np.int32)  # OpenCV spends the outermost pixels on a border
        grid = markers[1:-1, 1:-1][min(step, height) // 2 :: step, min(step, width) // 2 :: step]
        grid[:] = np.arange(1, grid.size + 1).reshape(grid.shape)
        padded = cv2.copyMakeBorder(cv2.GaussianBlur(image, (0, 0), 0.8), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        labels = cv2.watershed(padded, markers)[1:-1, 1:-1].astype(np.float32)
        while (ridges := labels <= 0).any():
            labels[ridges] = cv2.dilate(labels, np.ones((3, 3), np.uint8))[ridges]
        return cls(labels.astype(np.int32) - 1, grid.size)

    @cached_property
    def areas(self) -> np.ndarray:
        return np.bincount(self.labels.ravel(), minlength=self.count)

    @cached_property
    def boxes(self) -> np.ndarray:
        return np.array([[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(self.labels + 1)])

    def mean(self, image: np.ndarray) -> np.ndarray:
        """[S, C]: each superpixel's mean of `image` [H, W, C]."""
        flat = self.labels.ravel()
        return (
            np.stack([np.bincount(flat, part.ravel(), self.count) for part in cv2.split(image)], 1)
            / self.areas[:, None]
        )

    def sample(self, features: Tensor) -> np.ndarray:
        """[S, C]: coarse `features` [C, h, w] at each superpixel's centre."""
        centres = (self.boxes[:, :2] + self.boxes[:, 2:]) / self.labels.shape[::-1] - 1
        grid = torch.tensor(centres, dtype=torch.float32, device=features.device)[None, None]
        found = torch.nn.functional.grid_sample(
            features[None].float(), grid, padding_mode="border", align_corners=False
        )
        return found[0, :, 0].T.cpu().contiguous().numpy()

    def borders(self, image: np.ndarray | None = None) -> sparse.csr_array:
        """Symmetric [S, S]: the length of each shared border or, with `image` [H, W], its sum along that border."""
        firsts, seconds, values = [], [], []
        for here, there in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
            differs = self.labels[here] != self.labels[there]
            firsts.append(self.labels[here][differs])
            seconds.append(self.labels[there][differs])
            values.append(np.ones(len(firsts[-1]), np.float32) if image is None else image[here][differs])
        places = np.concatenate(firsts), np.concatenate(seconds)
        one_way = sparse.csr_array((np.concatenate(values), places), shape=(self.count, self.count))
        return one_way + one_way.T


@dataclass(frozen=True)
class Regions:
    superpixels: Superpixels
    members: np.ndarray
    """Boolean [R, S]: the superpixels of each region."""
    appearance: np.ndarray
    """float32 [S, D]: each superpixel's features and colour."""

    def likeness(self, prototype: np.ndarray) -> np.ndarray:
        """[R]: how like the unit vector `prototype` each region's mean feature is."""
        return likeness((self._areas(slice(None)) @ torch.from_numpy(self.appearance)).numpy(), prototype)

    def overlaps(self, chosen: np.ndarray) -> np.ndarray:
        """[N, N]: the pixels that each two of the `chosen` regions share."""
        return (self._areas(chosen) @ torch.from_numpy(self.members[chosen]).float().T).numpy()

    def _areas(self, chosen: np.ndarray | slice) -> Tensor:
        return torch.from_numpy(self.members[chosen] * self.superpixels.areas.astype(np.float32))

    @cached_property
    def boxes(self) -> np.ndarray:
        """float32 [R, 4]"""
        rows, columns = np.nonzero(self.members)
        starts, parts = np.searchsorted(rows, np.arange(len(self.members))), self.superpixels.boxes[columns]
        corners = np.minimum.reduceat(parts[:, :2], starts), np.maximum.reduceat(parts[:, 2:], starts)
        return np.hstack(corners).astype(np.float32)


def likeness(appearance: np.ndarray, prototype: np.ndarray) -> np.ndarray:
    """[N]: the cosines between the features of `appearance` [N, D] and `prototype`, kept above zero."""
    features = appearance[:, : len(prototype)]
    return (np.einsum("nc,c->n", features, prototype) / np.linalg.norm(features, axis=1).clip(min=1e-9)).clip(min=1e-3)


def propose(
    image: np.ndarray, features: Tensor, superpixels: int, count: int, flow: np.ndarray | None = None
) -> Regions:
    """Up to `count` regions of an RGB image with coarse `features` [C, h, w]. Edges in `flow` also part regions."""
    pieces = Superpixels.of(image, superpixels)
    colours = pieces.mean(cv2.cvtColor(image, cv2.COLOR_RGB2LAB)) * COLOUR_WEIGHT
    deep = pieces.sample(features)
    appearance = np.hstack([deep, colours]).astype(np.float32)
    borders = sparse.triu(pieces.borders()).tocoo()

    def steps(cue: np.ndarray) -> np.ndarray:
        distances = np.linalg.norm(cue[borders.row] - cue[borders.col], axis=1)
        return distances / max(distances.sum() / max(len(distances), 1), 1e-9)

    # Deep features know where objects end but only roughly; colour places the edge.
    semantic, colour = steps(deep), 0.5 + steps(colours)
    strengths = [semantic * colour]
    if flow is not None:
        moving = 0.5 + steps(pieces.mean(flow))
        strengths += [semantic * np.sqrt(colour * moving), np.sqrt(semantic) * colour * moving]
    found = [_hierarchy(pieces, borders, edges, count // len(strengths)) for edges in strengths]
    distinct = {row.tobytes(): row for row in np.vstack(found)}
    return Regions(pieces, np.array(list(distinct.values())), appearance)


def _hierarchy(pieces: Superpixels, borders: sparse.coo_array, strength: np.ndarray, count: int) -> np.ndarray:
    """Boolean [R, S]: the regions that outlast most merges, and unions of neighbouring ones."""
    nodes, lifetimes = _merge(pieces.count, borders, strength)
    shares = np.einsum("rs,s->r", nodes, pieces.areas) / pieces.labels.size
    usable = np.flatnonzero((shares >= SMALLEST) & (shares <= LARGEST))
    if not len(usable):
        return nodes[-1:]
    regions = nodes[usable[np.argsort(-lifetimes[usable] * shares[usable] ** 0.25, kind="stable")[: count // 2]]]
    members = sparse.csr_array(regions).astype(np.float32)
    shared = (members @ (borders + borders.T) @ members.T).toarray()
    outlines = members @ (borders + borders.T).sum(axis=1) - shared.diagonal()
    # Parts of one object share much of their outlines.
    fit = np.triu(shared / np.maximum(outlines[:, None], outlines).clip(min=1)) * ((members @ members.T).toarray() == 0)
    best = np.argsort(-fit, axis=None, kind="stable")[: min(count // 2, np.count_nonzero(fit))]
    firsts, seconds = np.unravel_index(best, fit.shape)
    return np.vstack([regions, regions[firsts] | regions[seconds]])


def _merge(count: int, borders: sparse.coo_array, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dissolve the weakest border, by its mean strength, until one region is left, as in an ultrametric contour map.

    Returns every region that ever existed, [2S - 1, S], and by how much its end outweighed its birth.
    """
    graph = higra.UndirectedGraph(count)
    graph.add_edges(borders.row, borders.col)
    tree, born = higra.binary_partition_tree_average_linkage(graph, strength.astype(float), borders.data.astype(float))
    nodes = higra.accumulate_sequential(tree, np.eye(count, dtype=np.uint8), higra.Accumulators.max)
    return nodes.view(bool), born[tree.parents()] - born
