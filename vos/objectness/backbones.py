"""Pretrained trunks behind one interface."""

from abc import ABC, abstractmethod

import torch.nn.functional as F
from torch import Tensor, nn

from vos.errors import VosError, first_line
from vos.hardware import normalise
from vos.pretrained import load_timm, load_transformer
from vos.sam.encoder import Encoder


class Backbone(nn.Module, ABC):
    """Built as `Backbone(name, dilated, pretrained)`. `dilated` asks for the last map at stride 8 where that is possible."""

    channels: list[int]

    @abstractmethod
    def forward(self, images: Tensor) -> list[Tensor]:
        """RGB [B, 3, H, W] in 0..1 to maps [B, C, h, w], fine to coarse."""


class TimmBackbone(Backbone):
    def __init__(self, name: str, dilated: bool) -> None:
        super().__init__()
        self.trunk = self._create(name, dilated)
        strides = self.trunk.feature_info.reduction()
        useful = [level for level, stride in enumerate(strides) if 4 <= stride <= 16]
        self.levels = [len(strides) - 1] if dilated or not useful else useful
        self.channels = [self.trunk.feature_info.channels()[level] for level in self.levels]
        self.multiple = 1 if isinstance(self.trunk, nn.ModuleDict) else strides[-1]

    @staticmethod
    def _create(name: str, dilated: bool) -> nn.Module:
        # timm cannot be asked which options a family takes: convolutional nets dilate, transformers resize.
        for options in [*([{"output_stride": 8}] if dilated else []), {"dynamic_img_size": True}, {}]:
            try:
                return load_timm(name, features_only=True, **options)
            except (TypeError, AssertionError, RuntimeError, KeyError) as error:
                failure = error
        raise VosError(f"timm cannot make feature maps with {name} ({first_line(failure)}): choose another model.")

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.trunk(normalise(_stretched(images, self.multiple)).to(next(self.parameters()).dtype))
        return [maps[level] for level in self.levels]


class DinoBackbone(Backbone):
    def __init__(self, name: str, dilated: bool) -> None:
        from transformers import Dinov2Model

        super().__init__()
        self.trunk = load_transformer(Dinov2Model, name, attn_implementation="eager")
        self.channels = [self.trunk.config.hidden_size] * 2

    def forward(self, images: Tensor) -> list[Tensor]:
        patch = self.trunk.config.patch_size
        images = _stretched(images, patch)
        found = self.trunk(normalise(images).to(self.trunk.dtype), output_hidden_states=True)
        early, late = found.hidden_states[len(found.hidden_states) // 3], found.last_hidden_state
        return [tokens[:, 1:].mT.unflatten(2, (images.shape[2] // patch, -1)) for tokens in (early, late)]


class SamBackbone(Backbone):
    def __init__(self, name: str, dilated: bool) -> None:
        from transformers import Sam2VideoModel

        super().__init__()
        model = load_transformer(Sam2VideoModel, name)
        self.encoder = Encoder(model)
        self.channels = [*model.config.vision_config.backbone_config.embed_dim_per_stage[1:3], model.hidden_dim]

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.encoder(_stretched(images, 32)).maps()


def _stretched(images: Tensor, multiple: int) -> Tensor:
    """Resized, not padded, so that the maps still span the image exactly."""
    size = [max(1, round(side / multiple)) * multiple for side in images.shape[2:]]
    return images if size == list(images.shape[2:]) else F.interpolate(images, size, mode="bilinear")


BACKBONES: dict[str, type[Backbone]] = {"timm": TimmBackbone, "dinov2": DinoBackbone, "sam": SamBackbone}
