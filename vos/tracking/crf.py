"""The fully connected CRF of Kraehenbuehl and Koltun (2011), for two classes."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vos.timing import stage

REACH = 6  # squared deviations; the colour kernel is below 0.05 beyond


def _cells(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For `points` [N, D]: each one's occupied unit cell [N], and those cells' corners and centroids [C, D]."""
    corners = points.long()
    strides = (corners.amax(0) + 1).cumprod(0).roll(1)
    strides[0] = 1
    keys, cell_of, counts = (corners * strides).sum(1).unique(return_inverse=True, return_counts=True)
    sums = points.new_zeros(len(keys), points.shape[1]).index_add_(0, cell_of, points)
    return cell_of, keys[:, None] // strides % (corners.amax(0) + 1), sums / counts[:, None]


class BilateralGrid:
    """Gaussian filtering on a table of the colours that occur by the places, in cells one deviation wide."""

    def __init__(self, positions: Tensor, colours: Tensor) -> None:
        """`positions` [N, 2] and `colours` [N, 3] are in deviations, from 0."""
        place_of, _, places = _cells(positions)
        colour_of, corners, shades = _cells(colours)
        self.shape, self.cell_of = (len(shades), len(places)), colour_of * len(places) + place_of
        self.across_places = torch.exp(torch.cdist(places, places).square() / -2)
        side = int(corners.max()) + 5
        strides = corners.new_tensor([side * side, side, 1])
        offsets = torch.cartesian_prod(*[torch.arange(-2, 3, device=corners.device)] * 3)
        keys, steps = ((corners + 2) * strides).sum(1), (offsets[offsets.square().sum(1) <= REACH] * strides).sum(1)
        lookup = corners.new_full([side**3], -1).index_put_((keys,), torch.arange(len(keys), device=keys.device))
        near = lookup[keys[:, None] + steps]
        rows, columns = (near >= 0).nonzero().T
        self.near, self.starts = near[rows, columns], F.pad((near >= 0).sum(1).cumsum(0), (1, -1))
        self.weights = torch.exp((shades[rows] - shades[self.near]).square().sum(1) / -2)

    def __call__(self, values: Tensor) -> Tensor:
        table = values.new_zeros(self.shape)
        table.view(-1).index_add_(0, self.cell_of, values)
        table = F.embedding_bag(self.near, table, self.starts, mode="sum", per_sample_weights=self.weights)
        return (table @ self.across_places).view(-1).index_select(0, self.cell_of)


def _blur(image: Tensor, deviation: float) -> Tensor:
    """A separable Gaussian over [H, W]. Shifted sums beat a one-channel convolution on a CPU."""
    reach = int(3 * deviation + 1)
    for _ in range(2):
        padded, total = F.pad(image, (reach, reach)), torch.zeros_like(image)
        for offset in range(-reach, reach + 1):
            total.add_(
                padded.narrow(1, reach + offset, image.shape[1]), alpha=np.exp(-(offset**2) / (2 * deviation**2))
            )
        image = total.T.contiguous()
    return image


@dataclass(frozen=True)
class DenseCrf:
    """DeepLab v2's settings, as Wang et al. use. Deviations are in pixels at 480p and in levels of 255."""

    iterations: int = 10
    smooth_weight: float = 3
    smooth_deviation: float = 1
    bilateral_weight: float = 4
    position_deviation: float = 67
    colour_deviation: float = 3

    def __call__(self, frame: Tensor, probability: Tensor, scale: float = 1) -> Tensor:
        """Mean-field marginals [H, W] from uint8 RGB [H, W, 3] and the object's probability. Kernels are normalised
        symmetrically, as in the authors' code. `scale` is the frame's size over 480p."""
        rows, columns = (torch.arange(side, device=frame.device) for side in probability.shape)
        positions = torch.cartesian_prod(rows, columns) / (scale * self.position_deviation)
        grid = BilateralGrid(positions, frame.reshape(-1, 3) / self.colour_deviation)
        filters = [
            (self.smooth_weight, lambda image: _blur(image, scale * self.smooth_deviation)),
            (self.bilateral_weight, lambda image: grid(image.flatten()).view_as(image)),
        ]
        norms = [blur(torch.ones_like(probability)).rsqrt() for _, blur in filters]
        unary = logits = torch.logit(probability, eps=1e-5)
        for _ in range(self.iterations):
            vote = torch.tanh(logits / 2)  # P(object) - P(background)
            logits = unary.clone()
            for (weight, blur), norm in zip(filters, norms, strict=True):
                logits.addcmul_(norm, blur(norm * vote), value=weight)
        return logits.sigmoid()

    def refine(self, frame: np.ndarray, probability: np.ndarray, device: torch.device) -> np.ndarray:
        """The same for arrays of any size, run on `device`."""
        with stage("crf"):
            image, unary = (torch.tensor(array, device=device) for array in (frame, probability))
            return self(image, unary, min(probability.shape) / 480).cpu().numpy()
