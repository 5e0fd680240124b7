"""SAM 2.1 on one image: encode it once, then decode any number of prompts."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from vos.errors import require
from vos.hardware import Hardware
from vos.pretrained import load_transformer
from vos.sam.encoder import Encoder, Encoding
from vos.sam.replay import Replay

OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)


@dataclass(frozen=True)
class Decoding:
    """SAM's four readings of each of P prompts: the first is for unambiguous prompts, the rest are alternatives."""

    logits: Tensor
    """[P, 4, S/4, S/4]"""
    quality: Tensor
    """[P, 4]: the IoU that SAM expects."""
    tokens: Tensor
    """[P, 4, 256]"""
    presence: Tensor
    """[P]: a logit that is positive if the object is in the image."""


class Sam(nn.Module):
    def __init__(self, name: str, hardware: Hardware) -> None:
        from transformers import Sam2VideoModel

        super().__init__()
        self.hardware = hardware
        self.parts = load_transformer(Sam2VideoModel, name, attn_implementation="eager")
        self.encoder = Encoder(self.parts)
        # Not a buffer, so that it stays in fp32: bf16 cannot tell neighbouring pixels apart.
        self.frequencies = self.parts.shared_image_embedding.positional_embedding.clone().to(hardware.device)
        self.to(hardware.device, hardware.dtype)
        self.replay = Replay()
        self._grids: dict[int, Tensor] = {}

    @torch.no_grad()
    def encode(self, image: np.ndarray) -> Encoding:
        """`image` is uint8 RGB [S, S, 3], with S a multiple of 32."""
        return Encoding(*self.replay(self.encoder.transform, self.encoder.embed(self.hardware.images(image))))

    @torch.no_grad()
    def decode(self, encoding: Encoding, points: np.ndarray, kinds: np.ndarray) -> Decoding:
        """Masks for P prompts of N `points` each: [P, N, 2] as (x, y) in 0..1, of `kinds` [P, N]."""
        prompter = self.parts.prompt_encoder
        where = torch.tensor(points, dtype=torch.float32, device=self.hardware.device)
        prompts = self._position(where) + prompter.point_embed(torch.tensor(kinds, device=where.device))
        prompts = torch.cat([prompts, prompter.not_a_point_embed.weight.expand(len(prompts), 1, -1)], dim=1)
        embedding = encoding.embedding + self.parts.no_memory_embedding + prompter.no_mask_embed.weight
        return Decoding(*self.replay(self.masks, embedding, encoding.at_4, encoding.at_8, prompts))

    def masks(self, embedding: Tensor, at_4: Tensor, at_8: Tensor, prompts: Tensor | None = None) -> list[Tensor]:
        """The fields of a `Decoding`, from an embedding with its mask prompt added and embedded points [P, N, 256]."""
        parts = self.parts
        if prompts is None:
            prompts = parts.prompt_encoder.not_a_point_embed.weight.expand(1, 2, -1)
        decoder = parts.mask_decoder
        outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
        count, side = len(prompts), embedding.shape[1]
        tokens, image = decoder.transformer(
            torch.cat([outputs.expand(count, -1, -1), prompts], dim=1)[:, None],
            embedding.permute(0, 3, 1, 2).expand(count, -1, -1, -1),
            self._grid(side).expand(count, -1, -1, -1),
            None,
        )
        tokens, image = tokens[:, 0], image.reshape(count, side, side, -1)
        image = decoder.activation(
            decoder.upscale_layer_norm((_enlarge(decoder.upscale_conv1, image) + at_8).permute(0, 3, 1, 2))
        )
        image = decoder.activation(_enlarge(decoder.upscale_conv2, image.permute(0, 2, 3, 1)) + at_4)
        filters = torch.stack([mlp(tokens[:, 2 + k]) for k, mlp in enumerate(decoder.output_hypernetworks_mlps)], dim=1)
        return [
            (filters @ image.flatten(1, 2).mT).unflatten(2, (4 * side, 4 * side)).float(),
            decoder.iou_prediction_head(tokens[:, 1]).float(),
            tokens[:, 2:6],
            decoder.pred_obj_score_head(tokens[:, 0])[:, 0].float(),
        ]

    def _position(self, points: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * points - 1) @ self.frequencies
        return torch.cat([angles.sin(), angles.cos()], dim=-1).to(self.hardware.dtype)

    def _grid(self, side: int) -> Tensor:
        if side not in self._grids:
            centres = (torch.arange(side, device=self.hardware.device) + 0.5) / side
            points = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), dim=-1)
            self._grids[side] = self._position(points).permute(2, 0, 1)[None]
        return self._grids[side]


def _enlarge(layer: nn.ConvTranspose2d, maps: Tensor) -> Tensor:
    """A 2x2, stride-2 transposed convolution of [B, H, W, C], as the matrix product that it is."""
    batch, height, width, _ = maps.shape
    blocks = (maps @ layer.weight.permute(0, 2, 3, 1).flatten(1)).unflatten(3, (2, -1)).transpose(2, 3)
    return blocks.reshape(batch, 2 * height, 2 * width, -1) + layer.bias


def box_prompts(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`points` and `kinds` for boxes [P, 4] in 0..1."""
    return boxes.reshape(-1, 2, 2), np.tile([TOP_LEFT, BOTTOM_RIGHT], (len(boxes), 1))


def side_for(pixels: float, least: int, most: int) -> int:
    """An input size of about so many pixels."""
    return min(most, max(least, 32 * round(pixels / 32)))


def require_side(key: str, side: object) -> None:
    valid = isinstance(side, int) and 64 <= side <= 2048 and side % 32 == 0
    require(valid, f"{key}={side} is not allowed: give a multiple of 32 from 64 to 2048.")


@lru_cache(maxsize=2)
def load_sam(name: str, hardware: Hardware) -> Sam:
    """One copy serves the seeder, the tracker and every job of a sweep."""
    return Sam(name, hardware)
