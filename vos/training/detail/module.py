"""The LightningModule that trains the detail network."""

from typing import Any

import torch.nn.functional as F
from timm.optim import Muon
from torch import Tensor

from vos.objectness.checkpoint import FORMAT
from vos.tracking.detail.evidence import DISTANCE
from vos.tracking.detail.network import KIND, DetailNetwork
from vos.training.detail.patches import TRUTH
from vos.training.module import ScheduledModule

BEYOND_THE_RIM = 20  # in the evidence's levels of distance: about three pixels


class DetailModule(ScheduledModule):
    """Parts of the object that the tracker misses by more than a rim count `missed` times."""

    def __init__(
        self, network: DetailNetwork, rate: float, weight_decay: float, missed: float, run: dict[str, str]
    ) -> None:
        super().__init__(network, {"format": FORMAT, KIND: {}} | run, rate)
        self.weight_decay, self.missed = weight_decay, missed

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        step = self.global_step
        patches = batch["patch"].flip([axis for axis in (1, 2) if step & axis]).transpose(1, 2 if step & 4 else 1)
        truth = patches[..., TRUTH].float()
        weights = 1 + (self.missed - 1) * truth * (patches[..., DISTANCE] > BEYOND_THE_RIM)
        return F.binary_cross_entropy_with_logits(self.network(patches[..., :TRUTH].contiguous()), truth, weights)

    def validation_step(self, batch: dict[str, Tensor]) -> None:
        patches = batch["patch"]
        self.tally(self.network(patches[..., :TRUTH].contiguous()) > 0, patches[..., TRUTH] > 0, batch["repeat"])

    def configure_optimizers(self) -> Any:
        return Muon(self.parameters(), self.rate, self.weight_decay, momentum=0.92, nesterov=True)
