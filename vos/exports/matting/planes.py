"""Operations on float32 pictures, [H, W] or [H, W, C]."""

import cv2
import numpy as np

from vos.pixels.flow import along
from vos.pixels.geometry import distance_to

FAR = 1000  # pixels; the distance to an outline that is not there
OWN_WEIGHT = 1 / 16  # where less than this share of a neighbourhood is known, `filled` looks further


def blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture.astype(np.float32, copy=False), (0, 0), sigma)


def depth_in(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the outline of a boolean mask, which is negative outside it."""
    return np.where(mask, distance_to(~mask) - 0.5, 0.5 - distance_to(mask)).clip(-FAR, FAR)


def filled(picture: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """[H, W, C], carried smoothly from where `weight` is 1 to where it is 0, down and up a pyramid."""
    weight = weight.astype(np.float32)[..., None]
    levels = [np.concatenate([picture * weight, weight], axis=2)]
    while max(levels[-1].shape[:2]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    coarse = levels[-1][..., :-1] / (levels.pop()[..., -1:] + 1e-12)
    for level in reversed(levels):
        coarse = cv2.pyrUp(coarse, dstsize=level.shape[1::-1])
        coarse = (level[..., :-1] + OWN_WEIGHT * coarse) / (level[..., -1:] + OWN_WEIGHT)
    return coarse


def smeared(picture: np.ndarray, path: np.ndarray, steps: int = 7) -> np.ndarray:
    """`picture` with the motion blur of a `path` [H, W, 2] that is centred on each pixel."""
    moments = (np.arange(steps, dtype=np.float32) + 0.5) / steps - 0.5
    return sum((along(picture, path * moment) for moment in moments), np.zeros_like(picture)) / steps


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.transform(first * second, np.ones((1, first.shape[2])))
