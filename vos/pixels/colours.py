"""Comparing colours."""

import cv2
import numpy as np

BINS = 16  # for each channel; the shipped networks were trained on these


def likeness(picture: np.ndarray, sample: np.ndarray, inside: np.ndarray, around: np.ndarray) -> np.ndarray:
    """uint8 [H, W]: how much more of the `sample` has each pixel's colour `inside` than `around`. Both are boolean."""
    channels, ranges = [0, 1, 2], [0, 256] * 3
    counts = (cv2.calcHist([sample], channels, mask.view(np.uint8), [BINS] * 3, ranges) for mask in (inside, around))
    ours, theirs = (one / max(one.sum(), 1) + 1e-5 for one in counts)
    table = cv2.Mat(255 * ours / (ours + theirs), wrap_channels=False)
    return cv2.calcBackProject([picture], channels, table, ranges, 1)


def strongest(picture: np.ndarray) -> np.ndarray:
    """Each pixel's highest channel, which numpy is slow to find."""
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)
