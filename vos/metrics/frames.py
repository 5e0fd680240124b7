"""Region similarity J and contour accuracy F (Perazzi et al. 2016), and their statistics over a video."""

import math

import cv2
import numpy as np

from vos.metrics.pooled import harmonic_mean
from vos.pixels.geometry import box_of, disk, iou

TOLERANCE = 0.008  # of the image's diagonal


def boundary(mask: np.ndarray) -> np.ndarray:
    """Pixels that differ from their right, lower or lower-right neighbour. The image's edge is no boundary."""
    edge = np.zeros_like(mask)
    edge[:, :-1] = mask[:, :-1] ^ mask[:, 1:]
    edge[:-1] |= mask[:-1] ^ mask[1:]
    edge[:-1, :-1] |= mask[:-1, :-1] ^ mask[1:, 1:]
    return edge


def region_and_contour(predicted: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """J and F of two boolean masks, from 0 to 1."""
    radius = math.ceil(TOLERANCE * math.hypot(*truth.shape))
    left, top, right, bottom = box_of(predicted | truth) or (0, 0, 1, 1)
    area = np.s_[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1]
    predicted, truth = predicted[area], truth[area]
    found, true = boundary(predicted), boundary(truth)
    if not found.any() or not true.any():
        return iou(predicted, truth), float(found.any() == true.any())
    precision, recall = _share_near(found, true, radius), _share_near(true, found, radius)
    return iou(predicted, truth), harmonic_mean(precision, recall)


def _share_near(edge: np.ndarray, other: np.ndarray, radius: int) -> float:
    """Looks only round `edge`'s few pixels, with an integral image that counts `other` in any rectangle."""
    totals = cv2.integral(cv2.copyMakeBorder(other.view(np.uint8), *[radius] * 4, cv2.BORDER_CONSTANT))
    rows, columns = np.divmod(np.flatnonzero(edge), edge.shape[1])
    width = totals.shape[1]

    def touched(centres: np.ndarray, tall: np.ndarray | int, wide: np.ndarray | int) -> np.ndarray:
        above, below = centres - tall * width, centres + (tall + 1) * width
        left, right = (totals.take(below + side) - totals.take(above + side) for side in (-wide, wide + 1))
        return right > left

    # The squares inside and round the disk settle most pixels. The disk itself is a union of rectangles.
    centres, inner = (rows + radius) * width + columns + radius, int(radius / math.sqrt(2))
    near = touched(centres, inner, inner)
    doubtful = centres[touched(centres, radius, radius) & ~near, None]
    reach = disk(radius)[radius:].sum(axis=1, dtype=int) // 2
    also_near = touched(doubtful, np.arange(radius + 1), reach).any(axis=1)
    return float((near.sum() + also_near.sum()) / len(near))


def statistics(name: str, values: np.ndarray) -> dict[str, float]:
    """Mean, recall and decay of a measure's per-frame values, in percent.

    The Python toolkits keep the quarters' edges in 8 bits, which spoils decay past 256 frames. This does not.
    """
    edges = np.floor(np.linspace(0, len(values) - 1, 5) + 0.5).astype(int)
    decay = values[: edges[1] + 1].mean() - values[edges[3] :].mean()
    return {
        name: 100 * float(values.mean()),
        f"{name}_recall": 100 * float((values > 0.5).mean()),
        f"{name}_decay": 100 * float(decay),
    }


def summarise(pairs: list[tuple[float, float]] | np.ndarray) -> dict[str, float]:
    """The statistics of one object's per-frame (J, F)."""
    regions, contours = np.transpose(pairs)
    scores = statistics("J", regions) | statistics("F", contours)
    return {"J&F": (scores["J"] + scores["F"]) / 2} | scores
