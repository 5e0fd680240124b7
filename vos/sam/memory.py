"""SAM 2.1's memory: storing a frame with its mask, and reading a new frame against what is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vos.sam.encoder import Encoding
from vos.sam.model import Sam
from vos.sam.passes import MOST_POINTERS, NO_POINT

SEED_AGE = 0
OLDEST = 6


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


class Recall:
    def __init__(self, sam: Sam) -> None:
        self.sam = sam

    @torch.no_grad()
    def seed(self, encoding: Encoding, mask: np.ndarray) -> Memory:
        """The memory of a given mask, as float32 coverage [S, S]."""
        given = torch.from_numpy(mask).to(encoding.embedding)[None, None]
        reading = self._best(encoding, *self.sam.run("hint", encoding.embedding, given))
        # As in SAM's training, a mask that the decoder does not recognise unaided leaves no pointer of its own.
        pointer = reading.pointer if reading.presence > 0 else self.sam.tables(encoding.side).no_object
        return Memory(self.sam.run("store", encoding.embedding, given)[0], pointer)

    @torch.no_grad()
    def remember(self, encoding: Encoding, reading: Reading) -> Memory:
        mask = torch.nn.functional.interpolate(reading.logits[None, None], scale_factor=4, mode="bilinear").sigmoid()
        return Memory(self.sam.run("store", encoding.embedding, mask.to(encoding.embedding))[0], reading.pointer)

    @torch.no_grad()
    def read(self, encoding: Encoding, memories: list[tuple[int, Memory]], pointers: Sequence[Tensor] = ()) -> Reading:
        """The object in `encoding`, given (age, memory) pairs and the latest frames' `pointers`, newest first."""
        recent, tables = list(pointers)[: MOST_POINTERS - 1], self.sam.tables(encoding.side)
        seeds = [memory.pointer for age, memory in memories if age == SEED_AGE]
        pointer_ages = [*range(1, len(recent) + 1), *[len(recent) + 1] * len(seeds)]
        stored = (
            torch.stack([memory.tokens for _, memory in memories]),
            torch.tensor([(age - 1) % (OLDEST + 1) for age, _ in memories], device=self.sam.hardware.device),
            torch.stack([*recent, *seeds]),
            torch.tensor(pointer_ages, device=self.sam.hardware.device),
        )
        attended = self.sam.run("attend", encoding.embedding, tables.image, tables.memory, tables.turns, *stored)
        return self._best(encoding, *attended)

    def _best(self, encoding: Encoding, embedding: Tensor) -> Reading:
        decoding = self.sam.masks(encoding, embedding, [[[0.0, 0.0]]], [[NO_POINT]])
        # The one transfer to the host: the window for the next frame depends on the answer.
        *qualities, presence = torch.cat([decoding.quality[0, 1:], decoding.presence]).tolist()
        best = 1 + int(np.argmax(qualities))
        return Reading(decoding.logits[0, best], decoding.pointers[0, best], max(qualities), presence)
