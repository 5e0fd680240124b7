"""A small U-Net that corrects a softened mask into alpha."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.exports.matting.evidence import CHANNELS

WEIGHTS = Path(__file__).parent / "edges.pt"
WIDTHS = 16, 32, 48, 64
STRIDE = 2 ** (len(WIDTHS) - 1)


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class EdgeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(CHANNELS, WIDTHS[0])
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, 2), _layer(b, b)) for a, b in pairwise(WIDTHS))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.up = nn.ModuleList(_layer(width, width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], 1, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, a=1)
                nn.init.zeros_(layer.bias)
        nn.init.zeros_(self.head.weight)

    def forward(self, evidence: Tensor) -> Tensor:
        """[N, CHANNELS, H, W], with sides that `STRIDE` divides, to alpha [N, H, W] that may overshoot 0 and 1."""
        levels = [self.stem(evidence)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in reversed(list(zip(self.narrow, self.up, strict=True))):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2))
        return 0.5 + evidence[:, 0].float() + self.head(features)[:, 0].float()


@cache
def _trained() -> EdgeNetwork:
    network = EdgeNetwork()
    network.load_state_dict(torch.load(WEIGHTS, weights_only=True))
    return network.eval().requires_grad_(False)


def alpha_of(evidence: np.ndarray) -> np.ndarray:
    """[H, W, CHANNELS] to alpha [H, W] from 0 to 1."""
    height, width = evidence.shape[:2]
    padded = np.pad(evidence, [(0, -height % STRIDE), (0, -width % STRIDE), (0, 0)], mode="edge")
    return _trained()(torch.from_numpy(padded)[None].permute(0, 3, 1, 2))[0, :height, :width].clamp(0, 1).numpy()
