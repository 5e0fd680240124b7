"""SAM 2.1's memory: storing a frame with its mask, and reading a new frame against what is stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vos.hardware import Hardware
from vos.sam.encoder import Encoding, attend, fold
from vos.sam.model import Decoding, Sam, load_sam

SEED_AGE = 0
OLDEST = 6
MOST_POINTERS = 16


@dataclass(frozen=True)
class Memory:
    tokens: Tensor
    """[N, 64]"""
    pointer: Tensor
    """[256]: a summary of the object."""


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
        self.replay = sam.replay
        self._tables: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def seed(self, encoding: Encoding, mask: np.ndarray) -> Memory:
        """The memory of a given mask, as float32 coverage [S, S]."""
        given = torch.from_numpy(mask).to(encoding.embedding)[None, None]
        hint = self.parts.prompt_encoder.mask_embed(self.parts.mask_downsample(given)).permute(0, 2, 3, 1)
        reading = self._best(Decoding(*self.sam.masks(encoding.embedding + hint, encoding.at_4, encoding.at_8)))
        # As in SAM's training, a mask that the decoder does not recognise unaided leaves no pointer of its own.
        pointer = reading.pointer if reading.presence > 0 else self.parts.no_object_pointer[0]
        return Memory(self.replay(self._store, encoding.embedding, given)[0], pointer)

    @torch.no_grad()
    def remember(self, encoding: Encoding, reading: Reading) -> Memory:
        mask = F.interpolate(reading.logits[None, None], scale_factor=4, mode="bilinear").sigmoid()
        return Memory(self.replay(self._store, encoding.embedding, mask.to(encoding.embedding))[0], reading.pointer)

    @torch.no_grad()
    def read(self, encoding: Encoding, memories: list[tuple[int, Memory]], pointers: Sequence[Tensor] = ()) -> Reading:
        """The object in `encoding`, given (age, memory) pairs and the latest frames' `pointers`, newest first."""
        recent = list(pointers)[: MOST_POINTERS - 1]
        seeds = [memory.pointer for age, memory in memories if age == SEED_AGE]
        stored = (
            torch.stack([memory.tokens for _, memory in memories]),
            torch.stack([self.parts.memory_temporal_positional_encoding[age - 1, 0] for age, _ in memories]),
            torch.stack([*recent, *seeds]),
            torch.arange(1, len(recent) + len(seeds) + 1, device=self.sam.hardware.device).clamp(max=len(recent) + 1),
        )
        return self._best(Decoding(*self.replay(self._read, encoding.embedding, encoding.at_4, encoding.at_8, *stored)))

    def _read(
        self,
        embedding: Tensor,
        at_4: Tensor,
        at_8: Tensor,
        memories: Tensor,
        times: Tensor,
        pointers: Tensor,
        pointer_ages: Tensor,
    ) -> list[Tensor]:
        """`memories` [M, N, 64] have their ages embedded in `times` [M, 1, 64]. `pointers` are [P, 256]."""
        turns, image_positions, memory_positions = self._table(embedding.shape[1])
        placed, values = memories + memory_positions + times, torch.cat([memories.flatten(0, 1), pointers.view(-1, 64)])
        placed_pointers = (pointers.view(len(pointers), -1, 64) + self._embedded(pointer_ages)[:, None]).flatten(0, 1)
        tokens = embedding.flatten(0, 2) + 0.1 * image_positions
        for layer, mixer in zip(self.layers, self.mixers, strict=True):
            own, cross, normed = layer.self_attn, layer.cross_attn_image, layer.layer_norm1(tokens)
            query, key = (_rotate(projection(normed), turns) for projection in (own.q_proj, own.k_proj))
            tokens = tokens + own.o_proj(_attend(query, key, own.v_proj(normed)))
            query = _rotate(cross.q_proj(layer.layer_norm2(tokens)), turns)
            key = torch.cat([_rotate(cross.k_proj(placed), turns).flatten(0, 1), cross.k_proj(placed_pointers)])
            tokens = tokens + mixer(_attend(query, key, values))
            tokens = tokens + layer.linear2(layer.linear1(layer.layer_norm3(tokens)).relu_())
        tokens = self.parts.memory_attention.layer_norm(tokens) + self.parts.prompt_encoder.no_mask_embed.weight
        return self.sam.masks(tokens.view(embedding.shape), at_4, at_8)

    def _embedded(self, pointer_ages: Tensor) -> Tensor:
        from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

        sines = get_1d_sine_pe(pointer_ages / (MOST_POINTERS - 1), 256).to(self.sam.hardware.dtype)
        return self.parts.temporal_positional_encoding_projection_layer(sines)

    def _best(self, decoding: Decoding) -> Reading:
        # The one transfer to the host: the window for the next frame depends on the answer.
        *qualities, presence = torch.cat([decoding.quality[0, 1:], decoding.presence]).tolist()
        best = 1 + int(np.argmax(qualities))
        pointer = self.parts.object_pointer_proj(decoding.tokens[0, best])
        return Reading(decoding.logits[0, best], pointer, max(qualities), presence)

    def _store(self, embedding: Tensor, mask: Tensor) -> list[Tensor]:
        config, encoder = self.parts.config, self.parts.memory_encoder
        shape = encoder.mask_downsampler(mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc)
        fused = encoder.memory_fuser(encoder.feature_projection(embedding.permute(0, 3, 1, 2)) + shape)
        return [encoder.projection(fused)[0].flatten(1).T.contiguous()]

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


@lru_cache(maxsize=2)
def load_recall(name: str, hardware: Hardware) -> Recall:
    return Recall(load_sam(name, hardware))


def _attend(*tensors: Tensor) -> Tensor:
    return attend(*(tensor[None, None] for tensor in tensors))[0, 0]


def _rotate(tokens: Tensor, turns: Tensor) -> Tensor:
    pairs = torch.view_as_complex(tokens.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).to(tokens.dtype)
