"""A small network that corrects a rough mask from maps of evidence, and its weights on disk."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vos.objectness.small_weights import read_weights, reading
from vos.objectness.unet import UNet


@dataclass(frozen=True)
class Design:
    kind: str
    channels: int
    """The first is the rough mask."""
    widths: tuple[int, ...]


class Corrector(UNet):
    def __init__(self, design: Design) -> None:
        super().__init__(design.channels, 2, design.widths)

    def forward(self, evidence: Tensor) -> Tensor:
        """uint8 [N, H, W, channels] to the object's logits [N, H, W]."""
        maps = evidence.permute(0, 3, 1, 2).float().sub_(128).div_(64)
        return 2 * (maps[:, 0] + self.correction(maps))

    def frozen(self, device: torch.device) -> "Corrector":
        return self.requires_grad_(False).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def logits(self, evidence: np.ndarray) -> Tensor:
        """[H, W] for one frame's evidence."""
        return self(torch.from_numpy(evidence).to(self.head.weight.device)[None])[0]


def load_corrector(path: str | Path, design: Design) -> Corrector:
    network = Corrector(design)
    with reading(path, f"a {design.kind} network"):
        network.load_state_dict(read_weights(path)[1])
    return network
