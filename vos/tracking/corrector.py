"""A small network that corrects a rough mask from maps of evidence, and its weights on disk."""

from dataclasses import dataclass
from pathlib import Path

from torch import Tensor

from vos.objectness.small_weights import read_weights, reading
from vos.objectness.unet import UNet

MIDDLE, SPREAD = 128, 64  # of the evidence's levels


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
        maps = evidence.permute(0, 3, 1, 2).float().sub_(MIDDLE).div_(SPREAD)
        return 2 * (maps[:, 0] + self.correction(maps))


def load_corrector(path: str | Path, design: Design) -> Corrector:
    network = Corrector(design)
    with reading(path, f"a {design.kind} network"):
        network.load_state_dict(read_weights(path)[1])
    return network
