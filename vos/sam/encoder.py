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
BANDS = 4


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

    @property
    def side(self) -> int:
        """Of the embedding's grid."""
        return self.embedding.shape[1]

    def maps(self) -> list[Tensor]:
        """The maps that describe appearance, as [1, C, h, w], fine to coarse."""
        return [level.permute(0, 3, 1, 2) for level in (self.trunk_8, self.trunk_16, self.embedding)]


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Scaled dot-product attention over [..., tokens, channels]."""
    if torch.jit.is_tracing():  # the exporter's own formula scales the keys too
        return (query * int(query.shape[-1]) ** -0.5 @ key.transpose(-1, -2)).softmax(-1) @ value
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

    def forward(self, images: Tensor) -> Encoding:
        """`images` are RGB [B, 3, H, W] in 0..1, with sides a multiple of 32."""
        return Encoding(*self.transform(normalise(images), self.positions(images.shape[2] // 4, images.shape[3] // 4)))

    def positions(self, height: int, width: int) -> Tensor:
        """[1, H, W, C]. The bicubic enlargement is two products, which ONNX Runtime does ten times as fast."""
        coarse, window = (one[0].permute(1, 2, 0) for one in (self.trunk.pos_embed, self.trunk.pos_embed_window))
        rows, columns = (
            F.interpolate(torch.eye(known).to(coarse)[None, None], (wanted, known), mode="bicubic")[0, 0]
            for known, wanted in zip(coarse.shape[:2], (height, width), strict=True)
        )
        enlarged = (rows @ (columns @ coarse).flatten(1)).reshape(height, width, -1)
        return (enlarged + window.repeat(height // window.shape[0], width // window.shape[1], 1))[None]

    def transform(self, images: Tensor, positions: Tensor) -> list[Tensor]:
        """The fields of normalised images' `Encoding`."""
        tokens = self.trunk.patch_embed(images)
        tokens = tokens + positions.to(tokens)
        stages: list[Tensor] = []
        stride = 4
        for number, block in enumerate(self.trunk.blocks):
            tokens = _block(block, tokens, stride)
            stride *= 2 if block.query_stride else 1
            if number in self.trunk.stage_ends:
                stages.append(tokens)
        at_4, at_8, at_16, at_32 = (neck(stage) for neck, stage in zip(self.necks, stages, strict=True))
        enlarged = F.interpolate(at_32.permute(0, 3, 1, 2), scale_factor=2.0).permute(0, 2, 3, 1)
        return [at_16 + enlarged, at_4, at_8, *stages[1:3]]


def _pool(tokens: Tensor) -> Tensor:
    return F.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


def _block(block: Any, tokens: Tensor, stride: int) -> Tensor:
    """`stride` is that of the `tokens` which come in."""
    ragged = 32 % (stride * block.window_size or 1) != 0  # its windows need not tile the image
    normed = block.layer_norm1(tokens)
    if block.query_stride:
        tokens = _pool(block.proj(normed))
    batch, height, width, _ = normed.shape
    heads, channels = block.attn.num_attention_heads, block.dim_out
    tall, wide = (block.window_size,) * 2 if block.window_size else (height, width)
    rows, columns = (height + tall - 1) // tall, (width + wide - 1) // wide
    # Without their biases, padding projects to zero. The keys' bias cancels in the softmax, and the values' passes it.
    weights, (query_bias, _, value_bias) = block.attn.qkv.weight.chunk(3), block.attn.qkv.bias.chunk(3)
    query, key, value = F.linear(normed, weights[0], query_bias), *(F.linear(normed, one) for one in weights[1:])

    def windows(grid: Tensor, tall: int, wide: int) -> Tensor:
        if ragged:
            grid = F.pad(grid, (0, 0, 0, columns * wide - grid.shape[2], 0, rows * tall - grid.shape[1]))
        split = grid.reshape(batch * rows, tall, columns, wide, heads, channels // heads).permute(0, 2, 4, 1, 3, 5)
        return split.reshape(-1, heads, tall * wide, channels // heads)

    key, value = windows(key, tall, wide), windows(value, tall, wide)
    if block.query_stride:
        query, tall, wide = _pool(query), tall // 2, wide // 2
    mixed = attend(windows(query, tall, wide), key, value)
    mixed = mixed.reshape(batch * rows, columns, heads, tall, wide, channels // heads).permute(0, 3, 1, 4, 2, 5)
    mixed = mixed.reshape(batch, rows * tall, columns * wide, channels)
    if ragged:
        mixed = mixed[:, : tokens.shape[1], : tokens.shape[2]].contiguous()
    # The bias is no matrix product, since the exporter leaves a weight unquantised that two of those share.
    weight, bias = block.attn.proj.weight, block.attn.proj.bias
    tokens = F.linear(mixed, weight, bias + (weight * value_bias).sum(1)).add_(tokens)
    # On a CPU, a band of a large map stays in the cache from one layer to the next.
    large = stride == 4 and not block.query_stride
    bands = tokens.chunk(BANDS, dim=1) if large and torch.jit.is_tracing() else [tokens]
    results = [block.mlp(block.layer_norm2(band)).add_(band) for band in bands]
    return results[0] if len(results) == 1 else torch.cat(results, dim=1)
