"""SAM 2.1 on one image: encode it once, then decode any number of prompts."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from vos.engines.choice import load_engine
from vos.errors import require
from vos.hardware import Hardware
from vos.sam.encoder import Encoding
from vos.sam.passes import NO_POINT, SamPasses

OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(NO_POINT)


@dataclass(frozen=True)
class Decoding:
    """SAM's four readings of each of P prompts: the first is for unambiguous prompts, the rest are alternatives."""

    logits: Tensor
    """[P, 4, S/4, S/4]"""
    quality: Tensor
    """[P, 4]: the IoU that SAM expects."""
    pointers: Tensor
    """[P, 4, 256]"""
    presence: Tensor
    """[P]: a logit that is positive if the object is in the image."""


class Tables(NamedTuple):
    """What the passes need that depends only on the image's size."""

    trunk: Tensor
    decoder: Tensor
    image: Tensor
    memory: Tensor
    """Each of these embeds positions for that part."""
    turns: Tensor
    unprompted: Tensor
    no_object: Tensor


class Sam:
    def __init__(self, name: str, hardware: Hardware) -> None:
        self.hardware, self.run = hardware, load_engine(SamPasses, name, hardware)
        self.tables = lru_cache(maxsize=16)(self._tables)

    @torch.no_grad()
    def encode(self, image: np.ndarray) -> Encoding:
        """`image` is uint8 RGB [S, S, 3], with S a multiple of 32."""
        pixels = torch.tensor(np.ascontiguousarray(image), device=self.hardware.device)
        return Encoding(*self.run("encode", pixels[None], self.tables(len(image) // 16).trunk))

    @torch.no_grad()
    def decode(self, encoding: Encoding, points: np.ndarray, kinds: np.ndarray) -> Decoding:
        """Masks for P prompts of N `points` each: [P, N, 2] as (x, y) in 0..1, of `kinds` [P, N]."""
        embedding = encoding.embedding + self.tables(encoding.side).unprompted
        return self.masks(encoding, embedding, points, kinds)

    def masks(self, encoding: Encoding, embedding: Tensor, points: ArrayLike, kinds: ArrayLike) -> Decoding:
        """The same from an `embedding` that has been given a mask prompt or read against a memory."""
        prompts = (
            torch.tensor(values, dtype=dtype, device=self.hardware.device)
            for values, dtype in ((points, torch.float32), (kinds, torch.int64))
        )
        positions = self.tables(encoding.side).decoder
        return Decoding(*self.run("decode", embedding, encoding.at_4, encoding.at_8, positions, *prompts))

    @torch.no_grad()
    def _tables(self, side: int) -> Tables:
        return Tables(*self.run("tables", torch.arange(side, dtype=torch.float32, device=self.hardware.device)))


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
