"""SAM 2.1 as passes that any engine can run. Maps are channels last."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from vos.engines.base import Passes
from vos.hardware import IMAGENET, Hardware, normalise
from vos.pretrained import load_transformer
from vos.sam.encoder import Encoder, attend, fold

NO_POINT = 4
"""The kind of a prompt's point that is only padding."""
MOST_POINTERS = 16


class SamPasses(Passes):
    quantised = "encode", "attend", "store"
    exact = ("necks",)
    recorded = *quantised, "decode"

    def __init__(self, name: str, hardware: Hardware) -> None:
        from transformers import Sam2VideoModel

        super().__init__()
        self.dtype, self.parts = hardware.dtype, load_transformer(Sam2VideoModel, name, attn_implementation="eager")
        self.encoder, attention = Encoder(self.parts), self.parts.memory_attention
        crosses = [layer.cross_attn_image for layer in attention.layers]
        # Attention mixes the 64-channel memories before they are projected: the same result for a quarter of the work.
        self.mixers = nn.ModuleList(fold(one.v_proj, one.o_proj) for one in crosses)
        for one in [*crosses, *(layer.self_attn for layer in attention.layers)]:
            for tensor in (*one.q_proj.parameters(), *one.k_proj.parameters()):
                tensor.copy_(torch.cat([tensor[0::2], tensor[1::2]]))  # so that `_rotate` works on two halves
        # Not buffers, so that they stay in fp32: bf16 cannot tell neighbouring pixels apart.
        self.frequencies = self.parts.shared_image_embedding.positional_embedding.clone().to(hardware.device)
        self.statistics = torch.tensor(IMAGENET, device=hardware.device)
        self.rates = attention.rotary_emb.compute_axial_rope_parameters(self.parts.config)[0].to(hardware.device)
        self.to(hardware.device, hardware.dtype)

    def examples(self) -> dict[str, Sequence[Tensor]]:
        steps, image, mask = torch.arange(6.0), torch.zeros(1, 96, 96, 3).byte(), torch.zeros(1, 1, 96, 96)
        trunk, decoder, *tables, _, _ = self.tables(steps)
        embedding, at_4, at_8, *_ = self.encode(image, trunk)
        stored = torch.zeros(2, 36, 64), torch.arange(2), torch.zeros(3, 256), torch.arange(3)
        return {
            "tables": [steps],
            "encode": [image, trunk],
            "decode": [embedding, at_4, at_8, decoder, torch.zeros(3, 2, 2), torch.zeros(3, 2).long()],
            "hint": [embedding, mask],
            "store": [embedding, mask],
            "attend": [embedding, *tables, *stored],
        }

    def tables(self, steps: Tensor) -> list[Tensor]:
        """The fields of `Tables`, for an embedding whose rows are numbered by `steps`."""
        parts, side = self.parts, steps.shape[0]
        places = torch.stack([steps.expand(side, side), steps[:, None].expand(side, side)], dim=2)
        angles = (places.reshape(-1, 2, 1) * self.rates).flatten(1)
        image, memory = (
            owner.position_encoding((1, 1, side, side), steps.device, torch.float32)[0].flatten(1).T.to(self.dtype)
            for owner in (parts.vision_encoder.neck, parts.memory_encoder)
        )
        return [
            self.encoder.positions(4 * side, 4 * side),
            self._position((places + 0.5) / side).permute(2, 0, 1)[None],
            image.contiguous(),
            memory.contiguous(),
            torch.stack([angles.cos(), angles.sin()]),
            parts.no_memory_embedding + parts.prompt_encoder.no_mask_embed.weight,
            parts.no_object_pointer[0],
        ]

    def encode(self, image: Tensor, positions: Tensor) -> list[Tensor]:
        """The fields of an `Encoding`, from uint8 RGB [1, S, S, 3]."""
        return self.encoder.transform(normalise(image.permute(0, 3, 1, 2).float() / 255, self.statistics), positions)

    def decode(
        self, embedding: Tensor, at_4: Tensor, at_8: Tensor, positions: Tensor, points: Tensor, kinds: Tensor
    ) -> list[Tensor]:
        """The fields of a `Decoding`."""
        prompter, decoder = self.parts.prompt_encoder, self.parts.mask_decoder
        count, side, padding = points.shape[0], embedding.shape[1], prompter.not_a_point_embed.weight
        prompts = self._position(points) * (kinds != NO_POINT)[:, :, None]
        prompts = prompts + torch.cat([prompter.point_embed.weight, padding])[kinds]
        outputs = torch.cat([decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight])
        tokens, image = decoder.transformer(
            torch.cat([outputs.expand(count, -1, -1), prompts, padding.expand(count, -1, -1)], dim=1)[:, None],
            embedding.permute(0, 3, 1, 2).expand(count, -1, -1, -1),
            positions,
            None,
        )
        tokens, image = tokens[:, 0], _enlarge(decoder.upscale_conv1, image.reshape(count, side, side, -1)) + at_8
        image = decoder.activation(nn.LayerNorm.forward(decoder.upscale_layer_norm, image))
        image = decoder.activation(_enlarge(decoder.upscale_conv2, image) + at_4)
        filters = torch.stack([mlp(tokens[:, 2 + k]) for k, mlp in enumerate(decoder.output_hypernetworks_mlps)], dim=1)
        return [
            (filters @ image.flatten(1, 2).transpose(1, 2)).reshape(count, -1, 4 * side, 4 * side).float(),
            decoder.iou_prediction_head(tokens[:, 1]).float(),
            self.parts.object_pointer_proj(tokens[:, 2:6]),
            decoder.pred_obj_score_head(tokens[:, 0])[:, 0].float(),
        ]

    def hint(self, embedding: Tensor, mask: Tensor) -> list[Tensor]:
        """The embedding with a mask [1, 1, S, S] as its prompt."""
        return [embedding + self.parts.prompt_encoder.mask_embed(self.parts.mask_downsample(mask)).permute(0, 2, 3, 1)]

    def store(self, embedding: Tensor, mask: Tensor) -> list[Tensor]:
        """A memory's tokens."""
        config, encoder = self.parts.config, self.parts.memory_encoder
        shape = encoder.mask_downsampler(mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc)
        fused = encoder.memory_fuser(encoder.feature_projection(embedding.permute(0, 3, 1, 2)) + shape)
        return [encoder.projection(fused)[0].flatten(1).T.contiguous()]

    def attend(
        self,
        embedding: Tensor,
        image_positions: Tensor,
        memory_positions: Tensor,
        turns: Tensor,
        memories: Tensor,
        slots: Tensor,
        pointers: Tensor,
        pointer_ages: Tensor,
    ) -> list[Tensor]:
        """The embedding, read against `memories` [M, N, 64] in their `slots` of age, and `pointers` [P, 256]."""
        from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

        parts, pointers = self.parts, pointers.reshape(-1, 4, 64)
        sines = get_1d_sine_pe(pointer_ages.float() / (MOST_POINTERS - 1), 256).to(self.dtype)
        placed_pointers = (pointers + parts.temporal_positional_encoding_projection_layer(sines)[:, None]).flatten(0, 1)
        placed = memories + memory_positions + parts.memory_temporal_positional_encoding[:, 0][slots]
        values = torch.cat([memories.flatten(0, 1), pointers.flatten(0, 1)])
        tokens = embedding.flatten(1, 2) + 0.1 * image_positions
        for layer, mixer in zip(parts.memory_attention.layers, self.mixers, strict=True):
            own, cross, normed = layer.self_attn, layer.cross_attn_image, layer.layer_norm1(tokens)
            query, key = (_rotate(projection(normed), turns) for projection in (own.q_proj, own.k_proj))
            tokens = tokens + own.o_proj(attend(query[None], key[None], own.v_proj(normed)[None])[0])
            query = _rotate(cross.q_proj(layer.layer_norm2(tokens)), turns)
            key = torch.cat([_rotate(cross.k_proj(placed), turns).flatten(0, 1), cross.k_proj(placed_pointers)])
            tokens = tokens + mixer(attend(query[None], key[None, None], values[None, None])[0])
            tokens = tokens + layer.linear2(layer.linear1(layer.layer_norm3(tokens)).relu_())
        tokens = parts.memory_attention.layer_norm(tokens) + parts.prompt_encoder.no_mask_embed.weight
        return [tokens.reshape(embedding.shape)]

    def _position(self, points: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * points - 1) @ self.frequencies
        return torch.cat([angles.sin(), angles.cos()], dim=-1).to(self.dtype)


def _enlarge(layer: Any, maps: Tensor) -> Tensor:
    """A 2x2, stride-2 transposed convolution of [B, H, W, C], as the matrix product that it is."""
    batch, height, width, _ = maps.shape
    blocks = (maps @ layer.weight.permute(0, 2, 3, 1).flatten(1)).reshape(batch * height, width, 2, -1).transpose(1, 2)
    return blocks.reshape(batch, 2 * height, 2 * width, -1) + layer.bias


def _rotate(tokens: Tensor, turns: Tensor) -> Tensor:
    """The rotary embedding. A channel in the first half turns with its like in the second."""
    (first, second), (cos, sin) = tokens.chunk(2, dim=-1), turns.unbind()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1).to(tokens.dtype)
