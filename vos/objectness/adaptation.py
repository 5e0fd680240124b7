"""How a network learns one video: one-shot fine-tuning, then the online adaptation of OnAVOS."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.loss import bootstrapped_cross_entropy
from vos.pixels.geometry import distance_to
from vos.video.masks import VOID

Sampler = Callable[[], tuple[Tensor, Tensor]]
"""Draws one training batch: what the learner takes, and its labels."""


@dataclass
class Schedule:
    first_frame_steps: int
    first_frame_rate: float
    online_steps: int
    online_rate: float
    interval: int
    """One online step in this many uses the current frame; the others replay the first."""
    current_weight: float
    dream_weight: float
    weight_decay: float
    fine_tune: bool = True
    adapt: bool = True
    """Switches apart from the counts, so that an ablation survives a user's scaling the counts down."""

    def __post_init__(self) -> None:
        require_count("tracker.first_frame_steps", self.first_frame_steps, 0)
        require_count("tracker.online_steps", self.online_steps, 0)
        require_count("tracker.interval", self.interval)
        for key, value in vars(self).items():
            require(isinstance(value, int | float), f"tracker.{key}={value!r} is not allowed: give a number.")
        self.first_frame_steps *= bool(self.fine_tune)
        self.online_steps *= bool(self.adapt)


def core(mask: np.ndarray, erosion: int) -> np.ndarray:
    """What survives erosion with a square of side `erosion`. If nothing does, the object counts as lost."""
    return cv2.erode(mask.astype(np.uint8), np.ones((max(erosion, 1),) * 2, np.uint8)).view(bool)


def online_labels(probability: np.ndarray, anchor: np.ndarray, threshold: float, distance: float) -> np.ndarray:
    """uint8 [H, W]: 0 beyond `distance` from `anchor`; else 1 where `probability` passes `threshold`; else void."""
    labels = np.where(probability > threshold, np.uint8(1), np.uint8(VOID))
    labels[distance_to(anchor) > distance] = 0
    return labels


class Learner:
    """One video's own copy of the weights that learn, with its Adam state."""

    def __init__(self, network: nn.Module, schedule: Schedule, hardware: Hardware, first: Sampler) -> None:
        self.network, self.schedule, self.hardware, self.first = network, schedule, hardware, first
        weights = [weight for weight in network.parameters() if weight.requires_grad]
        groups = [[weight for weight in weights if (weight.ndim > 1) == decays] for decays in (True, False)]
        self.optimiser = torch.optim.Adam([{"params": group} for group in groups], fused=True)

    def fine_tune(self, dream: Sampler | None) -> None:
        """Learn the first frame, with every second step on a dream."""
        for step in range(self.schedule.first_frame_steps):
            sampler, weight = (dream, self.schedule.dream_weight) if dream and step % 2 else (self.first, 1.0)
            self.step(sampler, weight, self.schedule.first_frame_rate)

    def adapt(self, current: Sampler | None) -> None:
        """One frame's online steps. When the object is lost, `current` is None and only the replay runs."""
        for step in range(self.schedule.online_steps):
            if step % self.schedule.interval:
                self.step(self.first, 1.0, self.schedule.online_rate)
            elif current:
                self.step(current, self.schedule.current_weight, self.schedule.online_rate)

    @torch.enable_grad()
    def step(self, sampler: Sampler, weight: float, rate: float) -> None:
        inputs, labels = sampler()
        with self.hardware.autocast():
            logits = self.network(inputs)
        (weight * bootstrapped_cross_entropy(logits, labels)).backward()
        decayed, plain = self.optimiser.param_groups
        # Adam's weight decay is the gradient of OnAVOS's L2 penalty, which the loss weight scales too.
        decayed.update(lr=rate, weight_decay=weight * self.schedule.weight_decay)
        plain.update(lr=rate)
        self.optimiser.step()
        self.optimiser.zero_grad()
