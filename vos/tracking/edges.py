"""Moving a coarse mask's outline onto the edges of the picture."""

from functools import partial

import cv2
import numpy as np

from vos.video.flow import grey

FLAT = 16  # the variance of grey levels below which a patch has no edge to follow
REACH = 0.6  # cells of the coarse mask


def snapped(probability: np.ndarray, image: np.ndarray, cell: float) -> np.ndarray:
    """The guided filter (He et al. 2010) of a map [H, W] whose detail is `cell` pixels wide, by its RGB `image`."""
    mean = partial(cv2.blur, ksize=(2 * max(1, round(REACH * cell)) + 1,) * 2)
    guide = grey(image).astype(np.float32)
    light, level = mean(guide), mean(probability)
    slope = (mean(guide * probability) - light * level) / (mean(guide * guide) - light * light + FLAT)
    return np.clip(mean(slope) * guide + mean(level - slope * light), 0, 1)
