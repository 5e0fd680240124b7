"""A small U-Net that corrects a rough mask."""

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = 16, 32, 48, 64


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Its finest level has cells of `cell` pixels. Untrained, it corrects nothing."""

    def __init__(self, channels: int, cell: int, widths: tuple[int, ...] = WIDTHS) -> None:
        super().__init__()
        self.cell, self.stride = cell, cell * 2 ** (len(widths) - 1)
        self.stem = nn.Sequential(nn.Conv2d(channels, widths[0], cell + 2, cell, 1), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, 2), _layer(b, b)) for a, b in pairwise(widths))
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.up = nn.ModuleList(_layer(width, width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], cell**2, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, a=1)
                nn.init.zeros_(layer.bias)
        nn.init.zeros_(self.head.weight)

    def correction(self, maps: Tensor) -> Tensor:
        """[N, C, H, W], with sides that `stride` divides, to float32 [N, H, W]."""
        levels = [self.stem(maps)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in reversed(list(zip(self.narrow, self.up, strict=True))):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2))
        return F.pixel_shuffle(self.head(features), self.cell)[:, 0].float()
