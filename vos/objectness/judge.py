"""The judge: a small network that says where the objects are, from SAM's frozen features and from motion."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.pixels.cues import CHANNELS
from vos.sam.encoder import Encoding

OBJECT, SUBJECT = range(2)
"""Its two maps: any object, and an object that is wanted. With the shipped weights, that is one that moves."""
LEVELS = 32  # to a standard deviation; inputs are 8-bit, so that a training set fits in memory


def features_of(encoding: Encoding) -> list[Tensor]:
    """The judge's view of an encoding: standardised int8 maps [1, h, w, C] at strides 4, 8 and 16."""
    levels = (encoding.at_4,), (encoding.at_8,), (encoding.trunk_16, encoding.embedding)
    return [
        quantised(torch.cat([F.layer_norm(one.float(), one.shape[3:]) for one in level], dim=3)) for level in levels
    ]


def quantised(maps: Tensor) -> Tensor:
    return (maps * LEVELS).round().clamp(-127, 127).to(torch.int8)


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Affinity(nn.Module):
    """Self-attention in which only appearance decides who attends to whom. It spreads the evidence that one part of a
    thing moves over all of that thing, and lets a patch of water see that the whole sea does."""

    def __init__(self, channels: int, heads: int = 2, width: int = 32) -> None:
        super().__init__()
        self.heads = heads
        self.keys, self.mix = nn.Conv2d(channels, heads * width, 1), _layer(channels, channels, 1)
        self.nearby = nn.Parameter(torch.linspace(1, 8, heads))

    def forward(self, appearance: Tensor, evidence: Tensor) -> Tensor:
        keys, values = (one.flatten(2).unflatten(1, (self.heads, -1)).mT for one in (self.keys(appearance), evidence))
        places = torch.cartesian_prod(*(torch.linspace(0, 1, side, device=keys.device) for side in evidence.shape[2:]))
        distances = self.nearby[:, None, None] * torch.cdist(places, places)
        keys = 4 * F.normalize(keys, dim=3).to(values.dtype)
        mixed = (keys @ keys.mT - distances.to(keys.dtype)).softmax(3) @ values
        return self.mix(mixed.mT.reshape(evidence.shape))


class Judge(nn.Module):
    """A U-shaped head. `channels` are those of `features_of`, and `widths` its own, both fine to coarse."""

    def __init__(self, channels: list[int], widths: list[int], dropout: float = 0.0) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.dropout = nn.Dropout2d(dropout)
        self.appearance = nn.ModuleList(_layer(*pair, 1) for pair in zip(channels, widths, strict=True))
        self.motion = nn.ModuleList(
            [_layer(CHANNELS, fine), _layer(fine, middle, stride=2), _layer(middle, coarse, stride=2)]
        )
        self.context = nn.ModuleList(_layer(coarse, coarse, dilation=dilation) for dilation in (1, 2, 4, 1))
        self.affinity = Affinity(coarse)
        self.narrow = nn.ModuleList([_layer(middle, fine, 1), _layer(coarse, middle, 1)])
        self.merge = nn.ModuleList(_layer(width, width) for width in (fine, middle))
        self.logits = nn.Conv2d(fine, 2, 3, padding=1)
        nn.init.constant_(self.logits.bias, -2.0)  # type: ignore[arg-type]

    def forward(self, features: list[Tensor], cues: Tensor) -> Tensor:
        """`features_of` a batch and its `quantised` cues [B, H/4, W/4, CHANNELS] to logits [B, 2, H/4, W/4]."""
        dtype = torch.bfloat16 if torch.is_autocast_enabled(cues.device.type) else torch.float32
        motion, *levels = (one.permute(0, 3, 1, 2).to(dtype) / LEVELS for one in (cues, *features))
        levels[-1], skips = self.dropout(levels[-1]), []
        for level, see, move in zip(levels, self.appearance, self.motion, strict=True):
            appearance, motion = see(level), move(motion)
            skips.append(appearance + motion)
        state = skips.pop()
        for depth, layer in enumerate(self.context):
            if depth == len(self.context) // 2:
                state = state + self.affinity(appearance, state)
            state = state + layer(state)
        for narrow, merge in zip(reversed(self.narrow), reversed(self.merge), strict=True):
            state = merge(F.interpolate(narrow(state), scale_factor=2, mode="bilinear") + skips.pop())
        return self.logits(state).float()
