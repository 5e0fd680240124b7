"""The network that corrects a softened mask into alpha."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vos.exports.matting.evidence import CHANNELS
from vos.objectness.unet import UNet
from vos.pixels.geometry import padded

WEIGHTS = Path(__file__).parent / "edges.pt"


class EdgeNetwork(UNet):
    def __init__(self) -> None:
        super().__init__(CHANNELS, cell=1)

    def forward(self, evidence: Tensor) -> Tensor:
        """[N, CHANNELS, H, W] to alpha [N, H, W] that may overshoot 0 and 1."""
        return 0.5 + evidence[:, 0].float() + self.correction(evidence)


@cache
def _trained() -> EdgeNetwork:
    network = EdgeNetwork()
    network.load_state_dict(torch.load(WEIGHTS, weights_only=True))
    return network.eval().requires_grad_(False)


def alpha_of(evidence: np.ndarray) -> np.ndarray:
    """[H, W, CHANNELS] to alpha [H, W] from 0 to 1."""
    network, (height, width) = _trained(), evidence.shape[:2]
    maps = torch.from_numpy(padded(evidence, network.stride))[None].permute(0, 3, 1, 2)
    return network(maps)[0, :height, :width].clamp(0, 1).numpy()
