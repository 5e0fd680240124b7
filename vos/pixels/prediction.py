"""What is known about one frame."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from vos.pixels.geometry import Size, box_of, resize, resize_labels


@dataclass(frozen=True)
class Prediction:
    index: int
    confidence: float
    probabilities: dict[int, np.ndarray] = field(default_factory=dict)
    """float32 [h, w] at the working size, for each object's id."""
    given: np.ndarray | None = None
    """A seed's ids, which are written as they are."""
    shot_start: int | None = None
    """The index of a new shot's first frame, if a cut was crossed to get here."""
    provisional: bool = False
    """Whether this frame may come again, repaired, before the next prediction that is not provisional."""

    def sketch(self, size: Size) -> np.ndarray:
        """The ids at a tiny size, cheaply."""
        small = {key: resize_labels(value > 0.5, size).astype(np.float32) for key, value in self.probabilities.items()}
        return replace(self, probabilities=small).labels(size)

    def labels(self, size: Size) -> np.ndarray:
        """uint8 [H, W] ids at `size`. Where objects overlap, the likeliest takes the pixel."""
        if self.given is not None:
            return resize_labels(self.given, size)
        labels = np.zeros(size, np.uint8)
        for object_id, probability in self.probabilities.items():
            margin = probability - 0.5
            for other_id, other in self.probabilities.items():
                if other_id != object_id:
                    margin = np.minimum(margin, probability - other + np.float32(1e-6 * (other_id - object_id)))
            _paint(labels, margin, object_id)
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
