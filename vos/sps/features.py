"""Template features of boxes, pooled from a feature pyramid that all of an image's boxes share (section V-B)."""

import hashlib
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vos.errors import require
from vos.hardware import Hardware
from vos.objectness.backbones import BACKBONES
from vos.pixels.geometry import Size, resize, scaled, size_of


def pool(features: Tensor, boxes: Tensor, cells: int) -> Tensor:
    """The exact mean of `features` [C, h, w] in each of `cells` x `cells` parts of `boxes` [N, 4] in 0..1.

    An integral image makes a cell's cost independent of its size. Returns [N, cells * cells * C].
    """
    _, height, width = features.shape
    integral = F.pad(features.cumsum(1).cumsum(2), (1, 0, 1, 0))
    steps = torch.linspace(0, 1, cells + 1, device=boxes.device)
    xs, ys = (torch.lerp(boxes[:, axis, None], boxes[:, axis + 2, None], steps) for axis in (0, 1))
    corners = torch.stack(torch.broadcast_tensors(xs[:, None], ys[:, :, None]), dim=3).flatten(1, 2)
    sums = F.grid_sample(integral[None], 2 * corners[None] - 1, padding_mode="border", align_corners=True)[0].unflatten(
        2, (cells + 1, -1)
    )
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1) * height * width / cells**2
    return (sums.diff(dim=2).diff(dim=3).permute(1, 2, 3, 0) / areas[:, None, None, None].clamp(min=1e-6)).flatten(1)


@dataclass(frozen=True)
class Pyramid:
    size: Size
    levels: list[Tensor]
    """[C, h, w], coarse to fine."""
    template: int

    def describe(self, boxes: np.ndarray) -> Tensor:
        """Unit vectors [N, D] for pixel `boxes` [N, 4], each from the coarsest level that resolves its template."""
        height, width = self.size
        unit = torch.tensor(boxes / [width, height, width, height], dtype=torch.float32, device=self.levels[0].device)
        spans = (unit[:, 2:] - unit[:, :2]).prod(1)
        chosen = sum((spans * level[0].numel() < 4 * self.template**2).long() for level in self.levels[:-1])
        descriptors = unit.new_empty(len(boxes), len(self.levels[0]) * self.template**2)
        for number, level in enumerate(self.levels):
            here = torch.zeros_like(spans) + chosen == number
            if here.any():
                descriptors[here] = pool(level.float(), unit[here], self.template)
        return F.normalize(descriptors)

    def gist(self, masks: list[np.ndarray]) -> np.ndarray:
        """Unit vectors [N, C]: the mean feature under each boolean mask, which spans the image at any resolution."""
        level = self.levels[-1].float()
        weights = np.array([resize(mask.astype(np.float32), (level.shape[1], level.shape[2])) for mask in masks])
        return F.normalize(torch.from_numpy(weights).to(level).flatten(1) @ level.flatten(1).T).cpu().numpy()


class Features:
    """`sides` are the longer sides of the pyramid's levels.

    The paper runs its network on 63 warps of each image so that every box meets a fixed template. Pooling gives the
    same alignment from one pass a level.
    """

    def __init__(self, kind: str, name: str, sides: list[int], template: int) -> None:
        require(kind in BACKBONES, f"exemplars.features.kind={kind} is not known: choose from {', '.join(BACKBONES)}.")
        self.kind, self.name, self.sides, self.template = kind, name, sorted(sides), template

    def load(self, hardware: Hardware) -> None:
        backbone = BACKBONES[self.kind](self.name, False, None).eval().requires_grad_(False)
        weights = hashlib.sha256(list(backbone.parameters())[-1].numpy().tobytes()).hexdigest()[:12]
        self.identity = f"{self.kind} {weights}, template {self.template}"
        """The same for a model's name and for a local copy of it."""
        self.hardware, self.backbone = hardware, backbone.to(hardware.device, hardware.dtype)

    @torch.no_grad()
    def __call__(self, image: np.ndarray, zoom: float = 1) -> Pyramid:
        size, levels = size_of(image), []
        for side in self.sides:
            height, width = scaled(size, zoom * side / max(size))
            view = resize(image, (max(height, 32), max(width, 32)))
            levels.append(F.normalize(self.backbone(self.hardware.images(view))[-1][0], dim=0))
        return Pyramid(size, levels, self.template)
