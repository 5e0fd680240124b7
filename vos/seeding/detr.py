"""DETR as a pass that any engine can run."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from vos.engines.base import Passes
from vos.errors import require
from vos.hardware import Hardware, normalise
from vos.pretrained import load_transformer


class DetrPasses(Passes):
    """Nothing is quantised: in 8 bits its boxes come out a tenth too large."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        from transformers import AutoModelForObjectDetection

        super().__init__()
        self.dtype, self.parts = hardware.dtype, load_transformer(AutoModelForObjectDetection, name)
        # Its relatives score each class by a sigmoid, and have no class for "nothing".
        kind = self.parts.config.model_type
        require(kind == "detr", f"The detector {name} is a {kind}: name a plain DETR, such as facebook/detr-resnet-50.")
        _fold_norms(self.parts)
        self.parts.to(hardware.device, hardware.dtype, memory_format=torch.channels_last)
        self.parts.bbox_predictor.float()  # bf16 would round box edges to several pixels

    def examples(self) -> dict[str, Sequence[Tensor]]:
        return {"detect": [torch.zeros(1, 64, 96, 3).byte()]}

    def detect(self, image: Tensor) -> list[Tensor]:
        """From uint8 RGB [1, H, W, 3]: each query's chances of the classes and of nothing, and its centre and size."""
        model, pixels = self.parts.model, normalise(image.permute(0, 3, 1, 2).float() / 255).to(self.dtype)
        features = model.backbone.model(pixels)
        features = model.input_projection(getattr(features, "feature_maps", features)[-1])
        places = model.position_embedding(features.shape, features.device, self.dtype).flatten(2).transpose(1, 2)
        tokens, questions = features.flatten(2).transpose(1, 2), model.query_position_embeddings.weight[None]
        for layer in model.encoder.layers:
            tokens = layer(tokens, None, spatial_position_embeddings=places)
        answers = torch.zeros_like(questions)
        for layer in model.decoder.layers:
            answers = layer(answers, None, places, questions, tokens)
        answers = model.decoder.layernorm(answers)[0]
        chances = self.parts.class_labels_classifier(answers).float().softmax(1)
        return [chances, self.parts.bbox_predictor(answers.float()).sigmoid()]


def _fold_norms(model: Any) -> None:
    """Merge each frozen batch norm into the convolution before it, which spares two passes over every map."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(parent, name, nn.Identity())
