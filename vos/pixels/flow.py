"""Optical flow, and what is left of it once the camera's motion is removed."""

from collections.abc import Callable

import cv2
import numpy as np

from vos.pixels.geometry import resize, scaled, size_of

Flow = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Two uint8 RGB frames [H, W, 3] to the (x, y) displacement of each pixel of the first, float32 [H, W, 2]."""


def grey(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)


class InverseSearchFlow:
    """Dense inverse search (Kroeger et al. 2016)."""

    SMALLEST = 64  # OpenCV's pyramid fails on smaller images

    def __init__(self, quick: bool = False) -> None:
        """`quick` is for crops that are already small: a coarser search at their full size, with no smoothing."""
        self.quick = quick

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.between(grey(first), grey(second))

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The same for grey frames."""
        height, width = size_of(first)
        padding = [(0, max(0, self.SMALLEST - height)), (0, max(0, self.SMALLEST - width))]
        pair = (np.pad(frame, padding, mode="edge") for frame in (first, second))
        search = cv2.DISOpticalFlow_create(
            cv2.DISOPTICAL_FLOW_PRESET_FAST if self.quick else cv2.DISOPTICAL_FLOW_PRESET_MEDIUM
        )
        if self.quick:
            search.setFinestScale(0)
            search.setVariationalRefinementIterations(0)
        return search.calc(*pair, None)[:height, :width]


class CoarseToFineFlow:
    """Variational flow refined down a pyramid, with the schedule of Liu's Coarse2Fine that Wang et al. use."""

    def __init__(self, ratio: float = 0.75, smallest: int = 20, warps: int = 7, relaxations: int = 30) -> None:
        self.ratio, self.smallest, self.warps, self.relaxations = ratio, smallest, warps, relaxations

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        solver = cv2.VariationalRefinement_create()
        solver.setFixedPointIterations(self.warps)
        solver.setSorIterations(self.relaxations)
        solver.setAlpha(4)
        solver.setDelta(0.5 / 3)
        solver.setGamma(5 / 3)
        sizes = [size_of(first)]
        while min(scaled(sizes[-1], self.ratio)) >= self.smallest:
            sizes.append(scaled(sizes[-1], self.ratio))
        pair = [cv2.GaussianBlur(grey(frame), (0, 0), 0.6) for frame in (first, second)]
        flow = np.zeros((*sizes[-1], 2), np.float32)
        for size in reversed(sizes):
            flow = resize(flow, size) * np.divide(size, flow.shape[:2])[::-1].astype(np.float32)
            flow = solver.calc(*(cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA) for image in pair), flow)
        return flow


def along(image: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """What lies in `image` where `flow` takes each pixel."""
    return cv2.remap(image, flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, cv2.BORDER_REPLICATE)


def pixel_grid(size: tuple[int, int]) -> np.ndarray:
    """Each pixel's own (x, y), float32 [H, W, 2]."""
    return np.dstack(np.meshgrid(np.arange(size[1], dtype=np.float32), np.arange(size[0], dtype=np.float32)))


def camera_motion(flow: np.ndarray, samples: int = 40) -> np.ndarray:
    """The homography [3, 3] that explains most of `flow`, at about so many `samples` along its longer side."""
    step = max(1, max(flow.shape) // samples)
    sample = flow[step // 2 :: step, step // 2 :: step]
    points = (pixel_grid(size_of(sample)) * step + step // 2).reshape(-1, 2)
    camera = cv2.findHomography(points, points + sample.reshape(-1, 2), cv2.LMEDS)[0] if len(points) >= 8 else None
    shift = np.median(sample, axis=(0, 1)) if sample.size else (0, 0)
    return np.array([[1.0, 0, shift[0]], [0, 1, shift[1]], [0, 0, 1]]) if camera is None else camera


def without_camera(flow: np.ndarray) -> np.ndarray:
    """`flow` minus the camera's part."""
    grid = pixel_grid(size_of(flow))
    return grid + flow - cv2.perspectiveTransform(grid, camera_motion(flow))


def magnitude(flow: np.ndarray) -> np.ndarray:
    return cv2.magnitude(*cv2.split(flow))
