"""Trunks behind one interface."""

import json
from abc import ABC, abstractmethod
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from vos.errors import VosError, first_line, require
from vos.hardware import normalise
from vos.objectness.wider_resnet import WiderResNet38
from vos.objectness.wider_resnet_weights import import_weights
from vos.pretrained import load_timm, load_transformer, quiet_transformers
from vos.sam.encoder import Encoder


class Backbone(nn.Module, ABC):
    """Built as `Backbone(name, dilated, recipe)`.

    `name` gives the pretrained weights. With a `recipe`, only the layers are built, for a checkpoint to fill.
    `dilated` asks for one map, at stride 8 where the family allows it, instead of several.
    """

    channels: list[int]
    recipe: str

    @abstractmethod
    def forward(self, images: Tensor) -> list[Tensor]:
        """RGB [B, 3, H, W] in 0..1 to maps [B, C, h, w], fine to coarse."""


class TimmBackbone(Backbone):
    def __init__(self, name: str, dilated: bool, recipe: str | None) -> None:
        super().__init__()
        self.trunk = self._create(name, dilated, recipe)
        card = json.loads(recipe) if recipe else self.trunk.pretrained_cfg
        self.recipe = json.dumps({key: card[key] for key in ("architecture", "mean", "std")})
        self.statistics = [card["mean"], card["std"]]
        strides = self.trunk.feature_info.reduction()
        useful = [level for level, stride in enumerate(strides) if 4 <= stride <= 16]
        self.levels = [len(strides) - 1] if dilated or not useful else useful
        self.channels = [self.trunk.feature_info.channels()[level] for level in self.levels]
        self.patch = strides[-1] if len(set(strides)) == 1 else 1

    @staticmethod
    def _create(name: str, dilated: bool, recipe: str | None) -> Any:
        import timm

        architecture = json.loads(recipe)["architecture"] if recipe else None
        require(not architecture or timm.is_model(architecture), f"timm has no model {architecture}: upgrade it.")
        # timm cannot be asked which options a family takes: convolutional nets dilate, transformers resize.
        attempts: list[dict[str, Any]] = [{"output_stride": 8}, {"dynamic_img_size": True}, {}]
        for options in attempts[not dilated :]:
            try:
                create = timm.create_model if architecture else load_timm
                return create(architecture or name, features_only=True, **options)
            except (TypeError, AssertionError, RuntimeError, KeyError) as error:
                failure = error
        raise VosError(f"timm cannot make feature maps with {name} ({first_line(failure)}): choose another model.")

    def forward(self, images: Tensor) -> list[Tensor]:
        images = normalise(_stretched(images, self.patch), self.statistics)
        maps = self.trunk(images.to(next(self.parameters()).dtype))
        return [maps[level] for level in self.levels]


class WiderResNetBackbone(Backbone):
    """`name` is the path of a published checkpoint, or None for random weights."""

    def __init__(self, name: str | None, dilated: bool, recipe: str | None) -> None:
        super().__init__()
        self.trunk = import_weights(name) if name and not recipe else WiderResNet38(recipe or "a1")
        self.recipe, self.channels = self.trunk.variant, [4096]

    def forward(self, images: Tensor) -> list[Tensor]:
        return [self.trunk(normalise(images).to(self.trunk.stem.weight.dtype))]


@quiet_transformers()
def _transformer(model_class: Any, name: str, recipe: str | None) -> tuple[Any, str]:
    if not recipe:
        model = load_transformer(model_class, name, attn_implementation="eager")
        return model, model.config.to_json_string(use_diff=False)
    # Private keys can name code to fetch, which a checkpoint must not do.
    settings = json.loads(
        recipe, object_hook=lambda fields: {k: v for k, v in fields.items() if "implementation" not in k}
    )
    return model_class._from_config(model_class.config_class(**settings), attn_implementation="eager"), recipe


class DinoBackbone(Backbone):
    def __init__(self, name: str, dilated: bool, recipe: str | None) -> None:
        from transformers import Dinov2Model

        super().__init__()
        self.trunk, self.recipe = _transformer(Dinov2Model, name, recipe)
        self.channels = [self.trunk.config.hidden_size] * 2

    def forward(self, images: Tensor) -> list[Tensor]:
        patch = self.trunk.config.patch_size
        images = _stretched(images, patch)
        found = self.trunk(normalise(images).to(self.trunk.dtype), output_hidden_states=True)
        early, late = found.hidden_states[len(found.hidden_states) // 3], found.last_hidden_state
        return [tokens[:, 1:].mT.unflatten(2, (images.shape[2] // patch, -1)) for tokens in (early, late)]


class SamBackbone(Backbone):
    def __init__(self, name: str, dilated: bool, recipe: str | None) -> None:
        from transformers import Sam2VideoModel

        super().__init__()
        model, self.recipe = _transformer(Sam2VideoModel, name, recipe)
        self.encoder = Encoder(model)
        self.channels = [*model.config.vision_config.backbone_config.embed_dim_per_stage[1:3], model.hidden_dim]

    def forward(self, images: Tensor) -> list[Tensor]:
        return self.encoder(_stretched(images, 32)).maps()


def _stretched(images: Tensor, multiple: int) -> Tensor:
    """Resized, not padded, so that the maps still span the image exactly."""
    size = [max(1, round(side / multiple)) * multiple for side in images.shape[2:]]
    return images if size == list(images.shape[2:]) else F.interpolate(images, size, mode="bilinear")


BACKBONES: dict[str, type[Backbone]] = {
    "timm": TimmBackbone,
    "wrn38": WiderResNetBackbone,
    "dinov2": DinoBackbone,
    "sam": SamBackbone,
}
