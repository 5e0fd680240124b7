"""The fully connected CRF of Kraehenbuehl and Koltun (2011), for two classes."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

# Rounding to cells and back already blurs by a sixth of the variance; these taps add the rest.
_TAPS = {1: 0.549, 2: 0.091}
# The grid blurs along its axes, and natural colours vary most in brightness. Rotating them changes no distance.
_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


class BilateralGrid:
    """Gaussian filtering in position and colour, on the occupied cells of a grid one deviation wide."""

    def __init__(self, points: Tensor) -> None:
        """`points` is [N, D], in deviations."""
        cells = (points - points.amin(0)).round().long() + max(_TAPS)
        strides = (cells.amax(0) + max(_TAPS) + 1).cumprod(0).roll(1)
        strides[0] = 1
        keys, self.cell_of = torch.unique((cells * strides).sum(1), return_inverse=True)
        self.count = len(keys)
        self.neighbours: list[list[tuple[float, Tensor, Tensor]]] = []
        for stride in strides:
            links = []
            for offset, weight in _TAPS.items():
                found = torch.searchsorted(keys, keys + offset * stride).clamp_(max=self.count - 1)
                lower = (keys[found] == keys + offset * stride).nonzero()[:, 0]
                links.append((weight, lower, found[lower]))
            self.neighbours.append(links)

    def __call__(self, values: Tensor) -> Tensor:
        cells = values.new_zeros(self.count).index_add_(0, self.cell_of, values)
        for links in self.neighbours:
            blurred = cells.clone()
            for weight, lower, upper in links:
                blurred.index_add_(0, lower, cells.index_select(0, upper), alpha=weight)
                blurred.index_add_(0, upper, cells.index_select(0, lower), alpha=weight)
            cells = blurred
        return cells.index_select(0, self.cell_of)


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
        colours = frame.reshape(-1, 3).float() @ positions.new_tensor(_OPPONENTS).T
        grid = BilateralGrid(torch.cat([positions, colours / self.colour_deviation], dim=1))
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
