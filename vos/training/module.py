"""What every training run shares, and the LightningModule that pretrains a tracker's objectness network."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.errors import require
from vos.hardware import keep_freed_memory
from vos.objectness.checkpoint import description, is_finite
from vos.objectness.loss import HARDEST, bootstrapped_cross_entropy
from vos.objectness.network import ObjectnessNetwork
from vos.video.masks import VOID

WARM_UP = 0.04  # of the run
DIVERGED = "Training diverged at step {}: lower optimiser.rate. The checkpoints already written are intact."


@dataclass(frozen=True)
class Optimiser:
    """Adam. From each of `decay_epochs` on, the rates are multiplied by the matching one of `decay_factors`."""

    rate: float
    head_rate: float
    weight_decay: float
    decay_epochs: list[int]
    decay_factors: list[float]
    bootstrap_epochs: int
    """The loss narrows from all pixels to the hardest quarter over this many epochs. A new head that is shown only
    its worst pixels learns to answer one half everywhere."""

    def __post_init__(self) -> None:
        paired = len(self.decay_epochs) == len(self.decay_factors)
        require(paired, "optimiser.decay_epochs and optimiser.decay_factors differ in length: pair them.")

    def hardest(self, epoch: int) -> float:
        return HARDEST if epoch >= self.bootstrap_epochs else 1 - (1 - HARDEST) * epoch / self.bootstrap_epochs

    def factor(self, epoch: int) -> float:
        return [1.0, *self.decay_factors][bisect_right(self.decay_epochs, epoch)]


class SegmentationModule(pl.LightningModule):
    """Logs `val/J`, the mean IoU of an image, and `val/IoU`, the foreground IoU over all pixels, both in percent.

    `header` goes into each checkpoint, under the key `vos`.
    """

    def __init__(self, network: nn.Module, header: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.header = network.to(memory_format=torch.channels_last), header  # type: ignore[call-overload]
        self.scores: dict[str, float] = {}

    def setup(self, stage: str) -> None:
        keep_freed_memory()

    def loss(self, batch: dict[str, Any]) -> Tensor:
        raise NotImplementedError

    def training_step(self, batch: dict[str, Any]) -> Tensor:
        loss = self.loss(batch)
        require(loss.isfinite(), DIVERGED.format(self.global_step))
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        if self.global_step >= self.trainer.estimated_stepping_batches:
            # Validate at the very end too, so that even a short run leaves a best.ckpt.
            self.trainer.check_val_every_n_epoch, self.trainer.should_stop = 1, True

    def on_validation_epoch_start(self) -> None:
        self.totals = torch.zeros(4, device=self.device)

    def tally(self, found: Tensor, truth: Tensor, repeats: Tensor) -> None:
        """Count boolean masks [B, H, W], except the `repeats` [B] that pad a rank's share."""
        both, either = (found & truth).sum((1, 2)), (found | truth).sum((1, 2))
        ious = torch.where(either > 0, both / either, 1.0)
        self.totals += (torch.stack([both, either, ious, torch.ones_like(ious)]) * ~repeats).sum(1)

    def on_validation_epoch_end(self) -> None:
        both, either, ious, images = self.trainer.strategy.reduce(self.totals, reduce_op="sum")
        self.scores = {"J": float(100 * ious / images), "IoU": float(100 * both / either.clamp(min=1))}
        self.log_dict({f"val/{name}": score for name, score in self.scores.items()}, prog_bar=True)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        require(is_finite(self.network), DIVERGED.format(self.global_step))
        checkpoint["vos"] = self.header | {"scores": self.scores}


class ScheduledModule(SegmentationModule):
    """Its learning rate warms up to `rate`, and falls to zero along a cosine."""

    def __init__(self, network: nn.Module, header: dict[str, Any], rate: float) -> None:
        super().__init__(network, header)
        self.rate = rate

    def on_train_batch_start(self, batch: Any, index: int) -> None:
        trainer = self.trainer
        done = (self.current_epoch + (index + 0.5) / trainer.num_training_batches) / max(trainer.max_epochs or 1, 1)
        done = max(done, self.global_step / trainer.max_steps)
        for group in trainer.optimizers[0].param_groups:
            group["lr"] = self.rate * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)


class ObjectnessModule(SegmentationModule):
    network: ObjectnessNetwork

    def __init__(self, network: ObjectnessNetwork, optimiser: Optimiser, run: dict[str, str]) -> None:
        super().__init__(network, description(network, **run))
        self.optimiser = optimiser

    def forward(self, images: Tensor) -> Tensor:
        """uint8 RGB [B, H, W, 3] to logits [B, 2, H/8, W/8]."""
        return self.network(images.permute(0, 3, 1, 2) / 255)

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        hardest = self.optimiser.hardest(self.current_epoch)
        return bootstrapped_cross_entropy(self(batch["image"]), batch["labels"], hardest)

    def validation_step(self, batch: dict[str, Tensor]) -> None:
        labels = batch["labels"]
        scores = F.interpolate(self(batch["image"]).float().softmax(1), labels.shape[1:], mode="bilinear")
        self.tally((scores[:, 1] > 0.5) & (labels != VOID), labels == 1, batch["repeat"])

    def configure_optimizers(self) -> Any:
        settings = self.optimiser
        groups = [
            {"params": weights, "lr": rate, "weight_decay": settings.weight_decay * decays}
            for part, rate in ((self.network.backbone, settings.rate), (self.network.head, settings.head_rate))
            for decays in (True, False)
            if (weights := [w for w in part.parameters() if w.requires_grad and (w.ndim > 1) == decays])
        ]
        adam = torch.optim.Adam(groups, fused=not self.trainer.gradient_clip_val)
        return [adam], [torch.optim.lr_scheduler.LambdaLR(adam, lambda epoch: settings.factor(epoch))]
