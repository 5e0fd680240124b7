"""Small views of a large picture, many times quicker than shrinking it for each."""

import cv2
import numpy as np

from vos.pixels.geometry import Size


def placement(box: np.ndarray | tuple[float, ...], size: Size) -> np.ndarray:
    """The matrix [3, 3] that takes the pixels of a view of `size` to those of `box`, which the view shows."""
    left, top, right, bottom = box
    across, down = (right - left) / size[1], (bottom - top) / size[0]
    return np.array([[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2], [0, 0, 1]])


class Pyramid:
    """An image, and its halvings as they come to be needed."""

    def __init__(self, image: np.ndarray) -> None:
        self._levels = {0: image}

    def view(self, to_image: np.ndarray, size: Size) -> np.ndarray:
        """`to_image` is an affine matrix [3, 3] from the view's pixels to the image's, whose edges go on for ever."""
        step = abs(np.linalg.det(to_image[:2, :2])) ** 0.5
        level = int(np.clip(np.log2(step + 1e-9) + 0.4, 0, np.log2(min(self._levels[0].shape[:2]))))
        to_level = placement((0, 0, 1, 1), (2**level, 2**level)) @ to_image
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._level(level), to_level[:2], size[::-1], None, flags, cv2.BORDER_REPLICATE)

    def _level(self, level: int) -> np.ndarray:
        if level not in self._levels:
            finer = self._level(level - 1)
            height, width = (side // 2 for side in finer.shape[:2])
            self._levels[level] = cv2.resize(
                finer[: 2 * height, : 2 * width], (width, height), None, 0, 0, cv2.INTER_AREA
            )
        return self._levels[level]
