"""What is known about one frame."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from vos.pixels.geometry import Size, box_of, resize, resize_labels


@dataclass(frozen=True)
class Identity:
    id: int
    """Counts a video's objects from 1."""
    label: int
    """Its value in the masks: the id, up to 254."""
    category: str = "object"
    score: float = 1.0


@dataclass(frozen=True)
class PassedOver:
    """A candidate that was not kept."""

    box: list[int]
    """In the pixels of the full-size frame."""
    score: float
    reason: str


@dataclass(frozen=True)
class Prediction:
    index: int
    confidence: float
    probabilities: dict[int, np.ndarray] = field(default_factory=dict)
    """float32 [h, w] at the working size, for each object's label."""
    given: np.ndarray | None = None
    """A seed's ids, which are written as they are."""
    shot_start: int | None = None
    """The index of a new shot's first frame, if a cut was crossed to get here."""
    identities: tuple[Identity, ...] = ()
    """Who the labels stand for. Where this is empty, a label is an object's id."""
    passed_over: tuple[PassedOver, ...] = ()

    def labels(self, size: Size) -> np.ndarray:
        """uint8 [H, W] labels at `size`. Where objects overlap, the likeliest takes the pixel."""
        if self.given is not None:
            return resize_labels(self.given, size)
        labels = np.zeros(size, np.uint8)
        best = second = np.float32(0.5)
        if len(self.probabilities) > 1:
            for probability in self.probabilities.values():
                best, second = np.maximum(best, probability), np.maximum(second, np.minimum(best, probability))
        for label, probability in sorted(self.probabilities.items(), reverse=True):
            # The lead over its strongest rival, in which a tie is a win.
            rival = (
                np.where(probability >= best, np.maximum(second - np.float32(1e-6), 0.5), best) if best.ndim else best
            )
            _paint(labels, probability - rival, label)
        return labels

    def matte(self, size: Size) -> np.ndarray:
        """uint8 [H, W] at `size`: how likely each pixel is to be on some object, from 0 to 255."""
        if not self.probabilities:
            return (self.labels(size) > 0) * np.uint8(255)
        return resize(cv2.convertScaleAbs(np.maximum.reduce(list(self.probabilities.values())), alpha=255), size)


def _paint(labels: np.ndarray, margin: np.ndarray, object_id: int) -> None:
    """Set `labels` where `margin` is positive, enlarging only the part of it that holds the object."""
    if margin.shape == labels.shape:
        labels[margin > 0] = object_id
    elif box := box_of(margin > 0):
        scale = np.divide(labels.shape, margin.shape)[::-1]
        left, top = np.maximum((np.array(box[:2]) - 1) * scale, 0).astype(int)
        right, bottom = np.minimum((np.array(box[2:]) + 1) * scale, labels.shape[::-1]).astype(int)
        to_margin = np.column_stack([np.diag(1 / scale), (np.array([left, top]) + 0.5) / scale - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        part = cv2.warpAffine(margin, to_margin, (right - left, bottom - top), None, flags, cv2.BORDER_REPLICATE)
        np.copyto(labels[top:bottom, left:right], np.uint8(object_id), where=part > 0)
