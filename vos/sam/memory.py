"""SAM 2.1's memory: storing a frame with its mask, and reading a new frame against what is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.sam.encoder import Encoding, attend, fold
from vos.sam.model import Decoding, Sam

SEED_AGE = 0
OLDEST = 6
MOST_POINTERS = 16


@dataclass(frozen=True)
class Memory:
    tokens: Tensor
    """[N, 64]"""
    side: int
    pointer: Tensor
    """[256]: a summary of the object."""
    keys: dict[int, Tensor] = field(default_factory=dict)
    """Every layer's keys [L, N, 256] at the age last asked for. A seed's never changes, so its are made once."""


@dataclass(frozen=True)
class Reading:
    logits: Tensor
    """[S/4, S/4]"""
    pointer: Tensor
    quality: float
    presence: float


class Recall(nn.Module):
    """Attention mixes the 64-channel memories before they are projected: the same result for a quarter of the work."""

    def __init__(self, sam: Sam) -> None:
        super().__init__()
        self.sam, self.parts, self.layers = sam, sam.parts, sam.parts.memory_attention.layers
        self.mixers = nn.ModuleList(
            fold(one.cross_attn_image.v_proj, one.cross_attn_image.o_proj) for one in self.layers
        )
        self._tables: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def seed(self, encoding: Encoding, mask: np.ndarray) -> Memory:
        """The memory of a given mask, as float32 coverage [S, S]."""
        given = torch.from_numpy(mask).to(encoding.embedding)[None, None]
        decoding = self.sam.decode(encoding, hint=self.parts.mask_downsample(given), embedding=encoding.embedding)
        reading = self._best(decoding)
        # As in SAM's training, a mask that the decoder does not recognise unaided leaves no pointer of its own.
        return self._store(
            encoding, given, reading.pointer if reading.presence > 0 else self.parts.no_object_pointer[0]
        )

    @torch.no_grad()
    def remember(self, encoding: Encoding, reading: Reading) -> Memory:
        logits = F.interpolate(reading.logits[None, None], scale_factor=4, mode="bilinear")
        return self._store(encoding, logits.sigmoid().to(encoding.embedding), reading.pointer)

    @torch.no_grad()
    def read(self, encoding: Encoding, memories: list[tuple[int, Memory]], pointers: Sequence[Tensor] = ()) -> Reading:
        """The object in `encoding`, given (age, memory) pairs and the latest frames' `pointers`, newest first."""
        side = encoding.embedding.shape[1]
        turns, image_positions, _ = self._table(side)
        seeds = [memory.pointer for age, memory in memories if age == SEED_AGE]
        pointer_tokens, pointer_keys = self._pointers(list(pointers)[: MOST_POINTERS - 1], seeds)
        keys = torch.cat([*(self._keys(memory, age) for age, memory in memories), pointer_keys], dim=1)
        values = torch.cat([*(memory.tokens for _, memory in memories), pointer_tokens])
        tokens = encoding.embedding.flatten(0, 2) + 0.1 * image_positions
        for layer, mixer, key in zip(self.layers, self.mixers, keys, strict=True):
            own, normed = layer.self_attn, layer.layer_norm1(tokens)
            query, own_key = (_rotate(projection(normed), turns) for projection in (own.q_proj, own.k_proj))
            tokens = tokens + own.o_proj(_attend(query, own_key, own.v_proj(normed)))
            query = _rotate(layer.cross_attn_image.q_proj(layer.layer_norm2(tokens)), turns)
            tokens = tokens + mixer(_attend(query, key, values))
            tokens = tokens + layer.linear2(layer.linear1(layer.layer_norm3(tokens)).relu_())
        embedding = self.parts.memory_attention.layer_norm(tokens).reshape(1, side, side, -1)
        return self._best(self.sam.decode(encoding, embedding=embedding))

    def _best(self, decoding: Decoding) -> Reading:
        # The one transfer to the host: the window for the next frame depends on the answer.
        *qualities, presence = torch.cat([decoding.quality[0, 1:], decoding.presence]).tolist()
        best = 1 + int(np.argmax(qualities))
        pointer = self.parts.object_pointer_proj(decoding.tokens[0, best])
        return Reading(decoding.logits[0, best], pointer, max(qualities), presence)

    def _store(self, encoding: Encoding, mask: Tensor, pointer: Tensor) -> Memory:
        config, encoder = self.parts.config, self.parts.memory_encoder
        shape = encoder.mask_downsampler(mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc)
        fused = encoder.memory_fuser(encoder.feature_projection(encoding.embedding.permute(0, 3, 1, 2)) + shape)
        return Memory(encoder.projection(fused)[0].flatten(1).T.contiguous(), fused.shape[2], pointer)

    def _project(self, inputs: Tensor) -> Tensor:
        return torch.stack([layer.cross_attn_image.k_proj(inputs) for layer in self.layers])

    def _keys(self, memory: Memory, age: int) -> Tensor:
        if age not in memory.keys:
            turns, _, positions = self._table(memory.side)
            when = self.parts.memory_temporal_positional_encoding[age - 1, 0]
            memory.keys.clear()
            memory.keys[age] = _rotate(self._project(memory.tokens + positions + when), turns)
        return memory.keys[age]

    def _pointers(self, recent: list[Tensor], seeds: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each pointer as four memory tokens, and their keys."""
        from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

        pointers = torch.stack([*recent, *seeds])
        ages = (torch.arange(len(pointers), device=pointers.device) + 1).clamp(max=len(recent) + 1) / (
            MOST_POINTERS - 1
        )
        when = self.parts.temporal_positional_encoding_projection_layer(get_1d_sine_pe(ages, 256).to(pointers))
        tokens = pointers.reshape(-1, when.shape[1])
        return tokens, self._project(tokens + when.repeat_interleave(len(tokens) // len(when), dim=0))

    def _table(self, side: int) -> tuple[Tensor, Tensor, Tensor]:
        """For a grid of this side: its rotary turns, and its sine positions for the image and for memories."""
        if side not in self._tables:
            device, dtype = self.sam.hardware.device, self.sam.hardware.dtype
            rotary = self.parts.memory_attention.rotary_emb
            frequencies = rotary.compute_axial_rope_parameters(self.parts.config)[0]
            steps = torch.arange(side).float()
            angles = (torch.cartesian_prod(steps, steps).flip(1)[..., None] * frequencies).flatten(1)

            def sines(encoder: Any) -> Tensor:
                return (
                    encoder.position_encoding((1, 1, side, side), device, torch.float32)[0]
                    .flatten(1)
                    .T.contiguous()
                    .to(dtype)
                )

            turns = torch.polar(torch.ones_like(angles), angles).to(device)
            self._tables[side] = turns, sines(self.parts.vision_encoder.neck), sines(self.parts.memory_encoder)
        return self._tables[side]


def _attend(*tensors: Tensor) -> Tensor:
    return attend(*(tensor[None, None] for tensor in tensors))[0, 0]


def _rotate(tokens: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(tokens.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).to(tokens.dtype)
