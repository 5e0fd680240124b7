"""The bootstrapped cross-entropy of OnAVOS."""

import torch.nn.functional as F
from torch import Tensor

from vos.video.masks import VOID

HARDEST = 0.25


def bootstrapped_cross_entropy(logits: Tensor, labels: Tensor, hardest: float = HARDEST) -> Tensor:
    """The mean loss of each image's `hardest` pixels, averaged over the batch.

    `logits` is [B, 2, ...] and `labels` [B, ...], with `VOID` pixels counting as zero loss. Label maps larger than
    the logits are shrunk by nearest neighbour.
    """
    if labels.shape[1:] != logits.shape[2:]:
        labels = F.interpolate(labels[:, None].float(), logits.shape[2:], mode="nearest-exact")[:, 0]
    losses = F.cross_entropy(logits.float(), labels.long(), ignore_index=VOID, reduction="none").flatten(1)
    return losses.topk(max(1, round(hardest * losses.shape[1])), sorted=False).values.mean()
