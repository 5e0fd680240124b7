"""SAM 2.1's Hiera image encoder.

It gives what transformers' forward pass gives, but projects tokens before they are padded into windows, folds the
neck's chained 1x1 convolutions, and computes each attention map once.
"""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from vos.hardware import normalise

# Without cuDNN's attention, which plans each new shape for as long as ten passes take.
UNPLANNED = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True)
class Encoding:
    """One square image of side S. Maps are channels last, [1, H, W, C]."""

    embedding: Tensor
    """[1, S/16, S/16, 256], for the decoder and the memory."""
    at_4: Tensor
    at_8: Tensor
    """The decoder's skip connections at those strides."""
    trunk_8: Tensor
    trunk_16: Tensor

    def maps(self) -> list[Tensor]:
        """The maps that describe appearance, as [1, C, h, w], fine to coarse."""
        return [level.permute(0, 3, 1, 2) for level in (self.trunk_8, self.trunk_16, self.embedding)]


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Scaled dot-product attention over [..., tokens, channels]."""
    # On a CPU, plain products in bf16 are three times as fast as the fused kernel while the map stays small.
    if query.is_cpu and query.dtype == torch.bfloat16:
        rows = max(64, (1 << 22) // key.shape[:-1].numel())
        parts = (query * query.shape[-1] ** -0.5).split(rows, dim=-2)
        results = [(part @ key.mT).softmax(-1) @ value for part in parts]
        return results[0] if len(results) == 1 else torch.cat(results, dim=-2)
    with sdpa_kernel(UNPLANNED):
        return F.scaled_dot_product_attention(query, key, value)


def fold(*layers: Any) -> nn.Linear:
    """One linear layer that does what these linear layers or 1x1 convolutions do in turn."""
    weight, bias = layers[0].weight.flatten(1), layers[0].bias
    for layer in layers[1:]:
        weight, bias = layer.weight.flatten(1) @ weight, layer.weight.flatten(1) @ bias + layer.bias
    folded = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    folded.weight, folded.bias = nn.Parameter(weight.clone(), False), nn.Parameter(bias.clone(), False)
    return folded


class Encoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.trunk = model.vision_encoder.backbone
        at_32, at_16, at_8, at_4 = model.vision_encoder.neck.convs
        decoder = model.mask_decoder
        self.necks = nn.ModuleList([fold(at_4, decoder.conv_s0), fold(at_8, decoder.conv_s1), fold(at_16), fold(at_32)])
        self._positions: dict[tuple[int, ...], Tensor] = {}

    def forward(self, images: Tensor) -> Encoding:
        return Encoding(*self.transform(self.embed(images)))

    def embed(self, images: Tensor) -> Tensor:
        """RGB [B, 3, H, W] in 0..1, sides a multiple of 32, to tokens [B, H/4, W/4, C] with their positions."""
        tokens = self.trunk.patch_embed(normalise(images))
        grid = tuple(tokens.shape[1:3])
        positions = (
            self.trunk._get_pos_embed(grid) if self.trunk.pos_embed.requires_grad else self._fixed_positions(grid)
        )
        return tokens + positions.to(tokens)

    def transform(self, tokens: Tensor) -> list[Tensor]:
        """The fields of their `Encoding`."""
        stages = []
        for number, block in enumerate(self.trunk.blocks):
            tokens = _block(block, tokens)
            if number in self.trunk.stage_ends:
                stages.append(tokens)
        at_4, at_8, at_16, at_32 = (neck(stage) for neck, stage in zip(self.necks, stages, strict=True))
        return [at_16 + at_32.repeat_interleave(2, 1).repeat_interleave(2, 2), at_4, at_8, *stages[1:3]]

    def _fixed_positions(self, grid: tuple[int, ...]) -> Tensor:
        if grid not in self._positions:
            recent = list(self._positions.items())[-3:]
            self._positions = dict([*recent, (grid, self.trunk._get_pos_embed(grid).contiguous())])
        return self._positions[grid]


def _pool(tokens: Tensor) -> Tensor:
    return F.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def _block(block: Any, tokens: Tensor) -> Tensor:
    normed = block.layer_norm1(tokens)
    if block.query_stride:
        tokens = _pool(block.proj(normed))
    batch, height, width, _ = normed.shape
    heads, channels = block.attn.num_attention_heads, block.dim_out
    tall, wide = (block.window_size,) * 2 if block.window_size else (height, width)
    rows, columns = -(-height // tall), -(-width // wide)
    projected = block.attn.qkv(normed)
    if (rows * tall, columns * wide) != (height, width):
        # The model was trained with zero padding, which projects to the bias.
        padded = block.attn.qkv.bias.to(projected).expand(batch, rows * tall, columns * wide, -1).contiguous()
        padded[:, :height, :width] = projected
        projected = padded

    def windows(grid: Tensor) -> Tensor:
        split = grid.unflatten(3, (heads, -1)).unflatten(2, (columns, -1)).unflatten(1, (rows, -1))
        return split.permute(0, 1, 3, 5, 2, 4, 6).reshape(batch * rows * columns, heads, -1, channels // heads)

    query, key, value = projected.split(channels, dim=3)
    if block.query_stride:
        query, tall, wide = _pool(query.contiguous()), tall // 2, wide // 2
    mixed = attend(windows(query), windows(key), windows(value))
    mixed = mixed.reshape(batch, rows, columns, heads, tall, wide, -1).permute(0, 1, 4, 2, 5, 3, 6)
    mixed = mixed.reshape(batch, rows * tall, columns * wide, channels)[:, : tokens.shape[1], : tokens.shape[2]]
    tokens = block.attn.proj(mixed.contiguous()).add_(tokens)
    return block.mlp(block.layer_norm2(tokens)).add_(tokens)
