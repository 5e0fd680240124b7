"""Motion and change round one frame, as maps that a network can read.

Only magnitudes are kept, so that a mirrored or reversed video gives the same evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.colours import strongest
from vos.pixels.flow import Flow, camera_motion, magnitude, pixel_grid
from vos.pixels.geometry import Size, resize, scaled, size_of, spread

# The shipped weights were trained on exactly these inputs, so none of them is a setting.
CHANNELS = 16
GAPS = {1: 512, 4: 256}  # frames to the neighbours, and the longer side at which their flow is computed
BACKGROUND_SIZE = 224, 224
BACKGROUND_FRAMES = 9
FLOW_NOISE, LEVEL_NOISE = 0.3, 3.0  # pixels and grey levels


@dataclass(frozen=True)
class Background:
    """What a still camera usually sees. Where the camera or the scenery moves, `spread` is high."""

    median: np.ndarray
    """uint8 [h, w, 3]"""
    spread: np.ndarray
    """float32 [h, w]: the median change, in grey levels."""

    @classmethod
    def over(cls, frames: Sequence[np.ndarray]) -> "Background":
        small = [resize(frames[at], BACKGROUND_SIZE) for at in spread(len(frames), BACKGROUND_FRAMES)]
        median = _median(small)
        changes = [_difference(frame, median) for frame in small]
        return cls(median, cv2.blur(_median(changes).astype(np.float32), (5, 5)))

    def change(self, frame: np.ndarray) -> np.ndarray:
        """float32 [h, w], in grey levels."""
        return _difference(resize(frame, BACKGROUND_SIZE), self.median).astype(np.float32)

    def surprise(self, change: np.ndarray) -> np.ndarray:
        """`change` in units of what is usual at each place."""
        return change / (self.spread + LEVEL_NOISE)


def neighbours(index: int, length: int, gap: int) -> list[int]:
    """The frames `gap` before and after `index`. At a video's ends, both lie on one side."""
    inside = [other for other in (index - gap, index + gap, index + 2 * gap, index - 2 * gap) if 0 <= other < length]
    return inside[:2] or [other for other in (0, length - 1) if other != index]


def cues(
    frames: Sequence[np.ndarray], index: int, background: Background, flow: Flow, grid: Size
) -> tuple[np.ndarray, np.ndarray]:
    """For `frames[index]`: its cues, float32 [CHANNELS, *grid] in about 0..2, and its velocity without the camera's,
    [*grid, 2] in pixels a frame."""
    maps, velocities = [], []
    for gap, side in GAPS.items():
        size = scaled(size_of(frames[index]), side / max(size_of(frames[index])))
        others = {other - index: resize(frames[other], size) for other in neighbours(index, len(frames), gap)}
        own = resize(frames[index], size)
        raw, steps, differences = zip(
            *(_compare(own, other, flow, grid, gap / offset) for offset, other in (others or {gap: own}).items()),
            strict=True,
        )
        velocity = (steps[0] + steps[-1]) / 2
        speed, difference = magnitude(velocity), np.minimum(differences[0], differences[-1])
        peak = np.quantile(speed, 0.998) + FLOW_NOISE
        slopes = [magnitude(cv2.Sobel(velocity, cv2.CV_32F, *axis)) for axis in ((0, 1), (1, 0))]
        maps += [
            _compressed(speed / FLOW_NOISE),
            np.minimum(speed / peak, 2),
            _compressed((slopes[0] + slopes[1]) / peak),
            _compressed(magnitude(steps[0] - steps[-1]) / (speed + FLOW_NOISE)),  # water and noise do not keep a course
            _compressed(difference / LEVEL_NOISE),
            np.minimum(difference / (np.quantile(difference, 0.998) + 2 * LEVEL_NOISE), 2),
        ]
        velocities.append((velocity, raw[0]))
    change = background.change(frames[index])
    maps += [
        _compressed(velocities[0][1] / FLOW_NOISE),
        _compressed(_peaks(change, grid) / LEVEL_NOISE),
        _compressed(_peaks(background.surprise(change), grid)),
        _compressed(resize(background.spread, grid) / LEVEL_NOISE),
    ]
    return np.array(maps, np.float32), velocities[0][0]


def _compare(
    frame: np.ndarray, other: np.ndarray, flow: Flow, grid: Size, factor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On `grid`: the raw speed, `factor` times the flow without the camera's, and the difference once aligned."""
    raw = flow(frame, other)
    camera = camera_motion(raw)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    aligned = cv2.warpPerspective(other, camera, frame.shape[1::-1], frame.copy(), flags, cv2.BORDER_TRANSPARENT)
    points = (pixel_grid(grid) + 0.5) * np.float32(np.divide(size_of(frame), grid)[::-1]) - 0.5
    raw = resize(raw, grid)
    own = points + raw - cv2.perspectiveTransform(points, camera)
    difference = cv2.blur(_difference(frame, aligned), (2, 2)).astype(np.float32)
    return magnitude(raw) * abs(factor), own.clip(-1e3, 1e3) * np.float32(factor), _peaks(difference, grid)


def _difference(frame: np.ndarray, other: np.ndarray) -> np.ndarray:
    """uint8 [H, W]: the largest difference in any channel, after evening out the exposure."""
    gain = float(np.median((frame[::8, ::8, 1] + np.float32(8)) / (other[::8, ::8, 1] + np.float32(8))))
    return strongest(cv2.absdiff(frame, cv2.convertScaleAbs(other, alpha=gain)))


def _median(images: list[np.ndarray]) -> np.ndarray:
    """By a sorting network, which on a few images is ten times as quick as `np.median`."""
    images = list(images)
    for sweep in range(len(images)):
        for at in range(sweep % 2, len(images) - 1, 2):
            images[at : at + 2] = np.minimum(*images[at : at + 2]), np.maximum(*images[at : at + 2])
    return images[len(images) // 2]


def _peaks(values: np.ndarray, grid: Size) -> np.ndarray:
    """Shrunk so that an object smaller than a cell keeps its contrast."""
    return np.sqrt(np.sqrt(cv2.resize(np.square(np.square(values)), grid[::-1], interpolation=cv2.INTER_AREA)))


def _compressed(ratio: np.ndarray) -> np.ndarray:
    return np.log1p(ratio) / 2
