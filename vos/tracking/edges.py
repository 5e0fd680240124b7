"""Moving a coarse mask's outline onto the edges of the picture."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vos.pixels.flow import grey

FLAT = 16  # the variance of grey levels below which a patch has no edge to follow
REACH = 0.6  # cells of the coarse mask


def snapped(logits: Tensor, image: np.ndarray) -> np.ndarray:
    """Coarse `logits` [h, w] as probabilities [H, W] over their RGB `image`, by the guided filter (He et al. 2010)."""
    guide = torch.from_numpy(grey(image)).to(logits.device).float()
    probability = F.interpolate(logits[None, None], guide.shape, mode="bicubic")[0, 0].sigmoid()
    radius = max(1, round(REACH * sum(guide.shape) / sum(logits.shape)))
    light, level, joint, square = _mean(torch.stack([guide, probability, guide * probability, guide * guide]), radius)
    slope = (joint - light * level) / (square - light * light + FLAT)
    slope, offset = _mean(torch.stack([slope, level - slope * light]), radius)
    return (slope * guide + offset).clamp_(0, 1).cpu().numpy()


def _mean(maps: Tensor, radius: int) -> Tensor:
    """A box filter over [C, H, W]. On a CPU, shifted sums are several times as fast as kornia's."""
    maps = F.pad(maps, [radius] * 4, mode="replicate")
    for axis in (1, 2):
        first, *others = maps.unfold(axis, 2 * radius + 1, 1).unbind(3)
        maps = first.clone()
        for shifted in others:
            maps += shifted
    return maps.div_((2 * radius + 1) ** 2)
