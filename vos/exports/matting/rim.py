"""Finishing a cut-out: its edge as the user wants it, its rim's colour, and each object's share."""

from collections.abc import Iterator

import cv2
import numpy as np

from vos.exports.matting.planes import blurred, filled
from vos.pixels.geometry import disk
from vos.video.masks import object_ids

SEAM = 0.7  # pixels; the sigma of the edge between two objects that touch


def reshaped(alpha: np.ndarray, grow: int, feather: float) -> np.ndarray:
    """Moved out by `grow` pixels, or in if that is negative, and then faded over about `feather` to each side."""
    if grow:
        alpha = (cv2.dilate if grow > 0 else cv2.erode)(alpha, disk(abs(grow)))
    return blurred(alpha, feather / 2) if feather else alpha


def own_colours(frame: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """The uint8 RGB frame with the background taken out of its see-through pixels, and the object's carried beyond.

    This is the update of Forte and Pitié's blur fusion (2021), from colours that are filled in instead of blurred.
    """
    picture, share = frame.astype(np.float32), alpha[..., None]
    front, back = filled(picture, alpha**16), filled(picture, (1 - alpha) ** 16)
    gain = share / (share**2 + (1 - share) ** 2)
    return (front + gain * (picture - share * front - (1 - share) * back)).clip(0, 255).round().astype(np.uint8)


def shares(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """How much of each pixel's alpha belongs to each label. The nearest object has it, so the shares add up to 1."""
    ids = object_ids(labels)
    if len(ids) < 2:
        return ((label, np.ones(1, np.float32)) for label in ids)
    outside = (labels == 0).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(outside, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    owners = labels[labels > 0][nearest - 1]
    return ((label, blurred(owners == label, SEAM)) for label in ids)
