"""A backbone and a two-class head at one eighth of the image's resolution."""

from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.errors import require
from vos.objectness.backbones import BACKBONES

STRIDE = 8


@dataclass(frozen=True)
class Architecture:
    """Enough to rebuild a network, in plain values that a checkpoint can hold."""

    kind: str
    name: str | None
    frozen: bool = False
    """A frozen trunk with a small per-pixel head, instead of the paper's network in which all weights learn."""
    recipe: str | None = None
    """How to build the backbone's layers without its pretrained files."""
    pixel_head: bool = False
    """That small head on a trunk that learns too. It reads the finer maps, which a trunk that cannot dilate needs."""

    @property
    def per_pixel(self) -> bool:
        return self.frozen or self.pixel_head

    @classmethod
    def of(cls, model: dict[str, Any]) -> "Architecture":
        """From the `model` config group."""
        name = model.get("name") or model.get("weights")
        return cls(model["kind"], name, model.get("frozen", False), pixel_head=model.get("pixel_head", False))

    def __post_init__(self) -> None:
        require(self.kind in BACKBONES, f"model.kind={self.kind} is not known: choose from {', '.join(BACKBONES)}.")


class PixelHead(nn.Sequential):
    """Classifies each pixel's features [..., C] alone, so it can learn from any sample of pixels."""

    def __init__(self, channels: int, hidden: int = 64) -> None:
        super().__init__(nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, 2))


class LargeFieldOfView(nn.Sequential):
    """DeepLab's head, as the wider ResNet uses it."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            nn.Conv2d(channels, 512, 3, padding=12, dilation=12),
            nn.ReLU(),
            nn.Conv2d(512, 2, 3, padding=12, dilation=12),
        )


def average_pool(maps: Tensor, grid: tuple[int, int]) -> Tensor:
    """`adaptive_avg_pool2d` of [B, C, h, w]. MPS refuses it for sides that do not divide, so those take products."""
    sides = list(zip(maps.shape[2:], grid, strict=True))
    if not any(side % cells for side, cells in sides):
        return F.adaptive_avg_pool2d(maps, grid)
    rows, columns = (F.adaptive_avg_pool1d(torch.eye(side), cells).to(maps) for side, cells in sides)
    return rows.T @ maps @ columns


def pixel_features(maps: list[Tensor], grid: tuple[int, int]) -> Tensor:
    """Maps [B, C, h, w] standardised, brought to one grid and joined: [B, H, W, sum of C]."""
    levels = (F.layer_norm(level.permute(0, 2, 3, 1), level.shape[1:2]).permute(0, 3, 1, 2) for level in maps)
    resized = (
        average_pool(level, grid) if level.shape[2] >= grid[0] else F.interpolate(level, grid, mode="bilinear")
        for level in levels
    )
    return torch.cat([level.permute(0, 2, 3, 1) for level in resized], dim=3)


class ObjectnessNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        dilated = not architecture.per_pixel
        self.backbone = BACKBONES[architecture.kind](architecture.name, dilated, architecture.recipe)
        self.architecture = replace(architecture, recipe=self.backbone.recipe)
        self.backbone.requires_grad_(not architecture.frozen)
        channels = self.backbone.channels
        self.head = PixelHead(sum(channels)) if architecture.per_pixel else LargeFieldOfView(channels[-1])
        self.train(False)

    def train(self, mode: bool = True) -> "ObjectnessNetwork":
        """Always as at test time: batch norm keeps its statistics, though its scale and shift learn, and no dropout."""
        return super().train(False)

    def forward(self, images: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in 0..1 to background and object logits [B, 2, H/8, W/8]."""
        grid = -(-images.shape[2] // STRIDE), -(-images.shape[3] // STRIDE)
        maps = self.backbone(images)
        if self.architecture.per_pixel:
            return self.head(pixel_features(maps, grid)).permute(0, 3, 1, 2)
        features = maps[-1]
        return self.head(features if features.shape[2:] == grid else F.interpolate(features, grid, mode="bilinear"))
