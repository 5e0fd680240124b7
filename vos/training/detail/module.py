"""The LightningModule that trains the detail network."""

from typing import Any

from torch import Tensor, nn

from vos.tracking.detail.evidence import DISTANCE
from vos.training.patches import PatchModule

BEYOND_THE_RIM = 20  # in the evidence's levels of distance: about three pixels


class DetailModule(PatchModule):
    """Parts of the object that the tracker misses by more than a rim count `missed` times."""

    def __init__(
        self, network: nn.Module, header: dict[str, Any], rate: float, weight_decay: float, missed: float
    ) -> None:
        super().__init__(network, header, rate, weight_decay)
        self.missed = missed

    def weights(self, patches: Tensor) -> Tensor:
        return 1 + (self.missed - 1) * (patches[..., -1] / 255) * (patches[..., DISTANCE] > BEYOND_THE_RIM)
