"""The LightningModule that trains the judge."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.objectness.judge import SUBJECT, Judge
from vos.objectness.judge_weights import Blueprint, header_of
from vos.training.data import Sample
from vos.training.module import ScheduledModule

NEARBY = 15  # cells; an object that fills less of such a square counts as small
SHOWN = 8  # validation batches of which a picture is logged


def judge_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Cross-entropy, plus each map's Dice loss, for which a small object counts as much as a large one.

    All three are [B, 2, h, w].
    """
    entropy = (F.binary_cross_entropy_with_logits(logits, targets, reduction="none") * weights).mean()
    found = logits.sigmoid() * weights
    both, sizes = (found * targets).sum((2, 3)), (found.square() + targets.square() * weights).sum((2, 3))
    return 2 * entropy + (1 - (2 * both + 1) / (sizes + 1)).mean()


class JudgeModule(ScheduledModule):
    """A judge that is `adapting` keeps its batch-norm statistics."""

    def __init__(
        self,
        judge: Judge,
        blueprint: Blueprint,
        rate: float,
        weight_decay: float,
        balance: float,
        adapting: bool,
        run: dict[str, str],
    ) -> None:
        super().__init__(judge.train(), header_of(blueprint) | run, rate)
        self.weight_decay, self.balance = weight_decay, balance
        for module in judge.modules():
            if adapting and isinstance(module, nn.BatchNorm2d):
                module.eval()

    def loss(self, batch: Sample) -> Tensor:
        features, cues, truth = batch["features"], batch["cues"], (batch["targets"] / 255, batch["weights"] / 255)
        if self.global_step % 2:
            features, cues, truth = (
                [one.flip(2) for one in features],
                cues.flip(2),
                (truth[0].flip(3), truth[1].flip(3)),
            )
        targets, weights = truth
        crowding = F.avg_pool2d(targets, NEARBY, 1, NEARBY // 2).clamp(min=NEARBY**-2)
        weights = weights * (1 + self.balance * targets * (crowding.rsqrt() - 1))
        # A clip of one frame cannot show what moves.
        weights[:, SUBJECT] *= cues.flatten(1).any(1)[:, None, None]
        return judge_loss(self.network(features, cues), targets, weights)

    def validation_step(self, batch: Sample, index: int) -> None:
        found = self.network(batch["features"], batch["cues"])[:, SUBJECT].sigmoid()
        known, truth = batch["weights"][:, SUBJECT] > 127, batch["targets"][:, SUBJECT] > 127
        self.tally((found > 0.5) & known, truth & known, batch["repeat"])
        if index == 0:
            self.pictures: list[np.ndarray] = []
        if index % max(1, self.trainer.num_val_batches[0] // SHOWN) == 0:
            maps = (255 * torch.cat([truth[0], found[0]], dim=1)).byte()[..., None].expand(-1, -1, 3)
            self.pictures.append(torch.cat([batch["picture"][0], maps], dim=1).cpu().numpy())

    def on_validation_end(self) -> None:
        for logger in self.loggers:
            if hasattr(logger, "log_image"):
                logger.log_image("val/frame_truth_judge", self.pictures)

    def configure_optimizers(self) -> Any:
        groups = [
            {"params": [one for one in self.parameters() if (one.ndim > 1) == decays], "weight_decay": decay}
            for decays, decay in ((True, self.weight_decay), (False, 0.0))
        ]
        return torch.optim.AdamW(groups, self.rate, fused=not self.trainer.gradient_clip_val)
