"""Lucid data dreaming (Khoreva et al. 2017): plausible other frames, made from one frame and its mask."""

import cv2
import numpy as np
import torch
from kornia.geometry.transform import get_tps_transform, warp_points_tps

from vos.pixels.geometry import box_of, fit, grow, resize, resize_labels, size_of

HOLE_MARGIN = 7
INPAINT_SIDE = 320
SPLINE_POINTS, SPLINE_REACH, SPLINE_GRID = 5, 0.05, 16


def inpainted(frame: np.ndarray, hole: np.ndarray, side: int) -> np.ndarray:
    """`frame` with its boolean `hole` filled in from around it, at a resolution of `side`."""
    small = fit(size_of(frame), side)
    filled = cv2.inpaint(resize(frame, small), grow(resize_labels(hole, small), 1).view(np.uint8), 3, cv2.INPAINT_TELEA)
    return np.where(hole[..., None], resize(filled, size_of(frame)), frame)


class Dreamer:
    """Cuts the object out and inpaints the hole once; each dream then costs a few warps.

    Unlike the original, it feathers the outline instead of Poisson-blending it, as OnAVOS's release does, and does
    not force small objects up to 100 pixels.
    """

    def __init__(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> None:
        self.random = random
        left, top, right, bottom = box_of(mask) or (0, 0, 1, 1)
        cutout = np.dstack([frame, mask * np.uint8(255)])[top:bottom, left:right]
        border = round(2 * SPLINE_REACH * max(cutout.shape[:2])) + 1
        self.cutout = np.pad(cutout, [(border, border), (border, border), (0, 0)], mode="edge")
        self.cutout[..., 3] = np.pad(cutout[..., 3], border)
        self.outline = np.argwhere((self.cutout[..., 3] > 0) & ~grow(self.cutout[..., 3] > 0, -1))[:, ::-1]
        self.background = inpainted(frame, grow(mask, HOLE_MARGIN), INPAINT_SIDE)

    def dream(self) -> tuple[np.ndarray, np.ndarray]:
        """A new frame, uint8 RGB [H, W, 3], and its boolean mask."""
        background = cv2.flip(self.background, 1) if self._coin() else self.background
        image = self._relit(background) if self._coin() else background.copy()
        mask = self._paste(self._bent(self.cutout) if self._coin() else self.cutout, image)
        if self._coin():
            image, mask = self._turned(image, mask)
        if self._coin():
            image, mask = cv2.flip(image, 1), cv2.flip(mask, 1)
        return (self._relit(image) if self._coin() else image), mask > 127

    def _coin(self) -> bool:
        return self.random.random() < 0.5

    def _relit(self, image: np.ndarray) -> np.ndarray:
        """Saturation and value each become a * x^b + c."""
        a, b, c = self.random.uniform([0.97, 0.8, -0.05], [1.03, 1.2, 0.05], (2, 3)).T
        levels = np.arange(256)[:, None]
        table = np.hstack([levels, np.clip(a * (levels / 255) ** b + c, 0, 1) * 255]).astype(np.uint8)
        return cv2.cvtColor(cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), table[None]), cv2.COLOR_HSV2RGB)

    def _bent(self, cutout: np.ndarray) -> np.ndarray:
        """A thin-plate spline that moves a few points of the outline and holds the corners still."""
        size = size_of(cutout)
        picked = self.outline[self.random.choice(len(self.outline), min(SPLINE_POINTS, len(self.outline)), False)]
        anchors = np.vstack([picked / size[::-1], [[0, 0], [0, 1], [1, 0], [1, 1]]])
        moved = anchors.copy()
        moved[:-4] += self.random.uniform(-SPLINE_REACH, SPLINE_REACH, picked.shape)
        centres = (torch.arange(SPLINE_GRID, dtype=torch.float64) + 0.5) / SPLINE_GRID
        grid = torch.cartesian_prod(centres, centres).flip(1)[None]
        sources, targets = torch.from_numpy(moved)[None], torch.from_numpy(anchors)[None]
        shift = (warp_points_tps(grid, targets, *get_tps_transform(sources, targets)) - grid).numpy()
        # Two picks that nearly coincide would otherwise tear the object.
        shift = np.clip(shift.reshape(SPLINE_GRID, SPLINE_GRID, 2), -SPLINE_REACH, SPLINE_REACH) * size[::-1]
        return cv2.remap(cutout, resize(shift.astype(np.float32), size), None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)

    def _paste(self, cutout: np.ndarray, image: np.ndarray) -> np.ndarray:
        """Draw the rescaled object into `image` anywhere that it fits, and return its uint8 opacity."""
        left, top, right, bottom = box_of(cutout[..., 3] > 0) or (0, 0, 1, 1)
        sides, room = np.array([bottom - top, right - left]), np.array(size_of(image))
        height, width = np.maximum(sides * min(self.random.uniform(0.85, 1.15), *(room / sides)), 1).astype(int)
        cutout = resize(cutout[top:bottom, left:right], (height, width))
        y, x = self.random.integers(room - (height, width) + 1)
        area, opacity = np.s_[y : y + height, x : x + width], np.zeros(size_of(image), np.uint8)
        opacity[area] = cutout[..., 3]
        weight = cv2.blur(opacity[area], (3, 3)).astype(np.float32) / 255
        image[area] = cv2.blendLinear(np.ascontiguousarray(cutout[..., :3]), image[area], weight, 1 - weight)
        return opacity

    def _turned(self, image: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The camera rolls by up to 30 degrees. Corners are mirrored, since cropping could lose the object."""
        height, width = size_of(image)
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), self.random.uniform(-30, 30), 1)
        image, mask = (
            cv2.warpAffine(one, turn, (width, height), borderMode=cv2.BORDER_REFLECT) for one in (image, mask)
        )
        return image, mask
