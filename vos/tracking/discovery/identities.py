"""Ids: a new one for each new object, and its old one for an object that returns."""

from dataclasses import dataclass
from itertools import count

import cv2
import numpy as np

from vos.pixels.prediction import Identity
from vos.tracking.discovery.trail import Trail
from vos.video.masks import VOID

LIMITS = [0, 256, 88, 168, 88, 168]  # of L, a and b; few things are more colourful


def signature(frame: np.ndarray, mask: np.ndarray, embedding: np.ndarray, bins: int) -> np.ndarray:
    """A unit vector. The product of two is the mean of their embeddings' cosine and their colours' Bhattacharyya
    coefficient."""
    colours = cv2.cvtColor(frame[mask][None], cv2.COLOR_RGB2LAB).clip(LIMITS[::2], np.subtract(LIMITS[1::2], 1))
    counts = cv2.calcHist([colours.astype(np.uint8)], [0, 1, 2], None, [bins] * 3, LIMITS).ravel()
    return np.concatenate([embedding, np.sqrt(counts / counts.sum())]) / np.sqrt(2)


@dataclass
class _Known:
    identity: Identity
    signature: np.ndarray
    last: int


class Gallery:
    """Masks have 254 labels. When all have been used, the object that has been gone longest is forgotten and its label
    passes on."""

    def __init__(self, returns: float) -> None:
        self.returns, self.known, self.numbers = returns, dict[int, _Known](), count(1)

    def identify(self, trail: Trail, others: list[Trail]) -> Identity:
        """`others` are the trails in hand. An object that was in view along with this one is a different object."""
        beside = {one.identity for one in others if one.patches.keys() & trail.patches.keys()}
        absent = [one for one in self.known.values() if one.identity not in beside]
        kind = [one for one in absent if len({one.identity.category, trail.category} - {"object"}) < 2]
        likest = max(kind, key=lambda one: one.signature @ trail.signature, default=None)
        if likest and likest.signature @ trail.signature >= self.returns:
            return likest.identity
        label = len(self.known) + 1
        if label == VOID:
            label = min(absent, key=lambda one: one.last).identity.label
        identity = Identity(next(self.numbers), label, trail.category, round(trail.belief, 3))
        self.known[label] = _Known(identity, trail.signature, max(trail.patches))
        return identity

    def saw(self, identity: Identity, position: int) -> None:
        self.known[identity.label].last = position
