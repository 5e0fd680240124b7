"""The wider ResNet-38 of Wu, Shen and van den Hengel (2016), at output stride 8."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.errors import require

# For stages 2 to 7: how many blocks, each convolution's channels, and the dilation.
STAGES = [
    (3, (128, 128), 1),
    (3, (256, 256), 1),
    (6, (512, 512), 1),
    (3, (512, 1024), 2),
    (1, (512, 1024, 2048), 4),
    (1, (1024, 2048, 4096), 4),
]
# The variants have the same tensors, and differ in which stages start with max pooling instead of a stride.
POOLED_STAGES = {"a1": set(), "a2": {2, 3}, "a": {2, 3, 4, 5, 6}}
HALVING_STAGES = {2, 3, 4}


class Block(nn.Module):
    """Pre-activation: norm, ReLU, convolution, two or three times."""

    def __init__(
        self, inputs: int, widths: tuple[int, ...], stride: int, dilations: tuple[int, ...], leak: float
    ) -> None:
        super().__init__()
        self.leak = leak
        kernels = (3, 3) if len(widths) == 2 else (1, 3, 1)
        channels = list(pairwise((inputs, *widths)))
        self.norms = nn.ModuleList(nn.BatchNorm2d(before) for before, _ in channels)
        self.convs = nn.ModuleList(
            nn.Conv2d(
                before, after, kernel, stride if position == 0 else 1, kernel // 2 * dilation, dilation, bias=False
            )
            for position, ((before, after), kernel, dilation) in enumerate(
                zip(channels, kernels, dilations, strict=True)
            )
        )
        reshapes = stride > 1 or inputs != widths[-1]
        self.shortcut = nn.Conv2d(inputs, widths[-1], 1, stride, bias=False) if reshapes else None

    def forward(self, maps: Tensor) -> Tensor:
        skip = maps
        for position, (norm, conv) in enumerate(zip(self.norms, self.convs, strict=True)):
            maps = F.leaky_relu(norm(maps), self.leak)
            if position == 0 and self.shortcut:
                skip = self.shortcut(maps)
            maps = conv(maps)
        return maps + skip


class WiderResNet38(nn.Module):
    """`a1` is OnAVOS's network, `a2` NVIDIA's, and `a` Mapillary's ImageNet model, which uses leaky ReLUs."""

    def __init__(self, variant: str = "a1") -> None:
        super().__init__()
        require(
            variant in POOLED_STAGES, f"There is no wider ResNet {variant}: choose from {', '.join(POOLED_STAGES)}."
        )
        self.variant, self.leak = variant, 0.01 if variant == "a" else 0.0
        self.stem = nn.Conv2d(3, 64, 3, padding=1, bias=False)
        self.stages = nn.ModuleList()
        inputs = 64
        for number, (count, widths, dilation) in enumerate(STAGES, 2):
            blocks = []
            for position in range(count):
                strided = position == 0 and number in HALVING_STAGES - POOLED_STAGES[variant]
                # In A1 this convolution had the stride that the dilation replaces, so it still reads a dense map.
                dense = (variant, number, position) == ("a1", 5, 0)
                dilations = (1 if dense else dilation, *[dilation] * (len(widths) - 1))
                blocks.append(Block(inputs, widths, 2 if strided else 1, dilations, self.leak))
                inputs = widths[-1]
            self.stages.append(nn.Sequential(*blocks))
        self.norm = nn.BatchNorm2d(inputs)

    def forward(self, images: Tensor) -> Tensor:
        """Standardised RGB [B, 3, H, W] to [B, 4096, H/8, W/8]."""
        maps, dilation = self.stem(images), 1
        for number, stage in enumerate(self.stages, 2):
            if number in POOLED_STAGES[self.variant]:
                padded = F.pad(maps, [dilation] * 4, value=-torch.inf)
                maps = F.max_pool2d(padded, 3, 2 if number in HALVING_STAGES else 1, dilation=dilation)
            maps, dilation = stage(maps), STAGES[number - 2][2]
        return F.leaky_relu(self.norm(maps), self.leak)
