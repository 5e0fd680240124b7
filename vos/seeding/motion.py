"""The pseudo ground truth of Wang et al., section 3.1."""

from collections.abc import Iterator

import cv2
import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.flow import Flow, magnitude, without_camera
from vos.pixels.geometry import grow, iou
from vos.seeding.base import Seed, Seeder
from vos.seeding.instances import Instances
from vos.video.base import Video

STILL = 0.25  # pixels; below this, flow is compression noise
GAP = 0.01  # of the frame's longer side


def moving_mask(speed: np.ndarray, threshold: float) -> np.ndarray:
    """Pixels that move faster than `threshold` times the peak. The peak ignores the wildest 0.1% of the flow."""
    return speed > max(threshold * float(np.quantile(speed[::2, ::2], 0.999)), STILL)


def on_motion(instances: list[np.ndarray], moving: np.ndarray, overlap: float) -> list[np.ndarray]:
    """The paper's rule: the instances that have more than `overlap` of their area on `moving`."""
    return [mask for mask in instances if np.count_nonzero(mask & moving) > overlap * np.count_nonzero(mask)]


def strongest_piece(mask: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """The part of `mask` that hangs together, across small gaps, and carries the most motion."""
    _, pieces = cv2.connectedComponents(grow(mask, max(1, round(GAP * max(mask.shape)))).view(np.uint8))
    return mask & (pieces == np.bincount(pieces[mask], np.square(speed[mask])).argmax())


class MotionSeeder(Seeder):
    """Seeds the frame numbered `frame` (the first by default), or `every_frame`.

    The paper thresholds raw flow, which selects the background when the camera follows the object. `remove_camera`
    subtracts a homography first. The paper also joins all the instances that move, wherever they are; `connected`
    keeps one group of touching ones.
    """

    def __init__(
        self,
        instances: Instances,
        flow: Flow,
        remove_camera: bool = True,
        threshold: float = 0.1,
        overlap: float = 0.8,
        connected: bool = True,
        growth: int = 0,
        frame: int | None = None,
        every_frame: bool = False,
    ) -> None:
        require(0 <= threshold <= 1 and 0 <= overlap <= 1, "seeder.threshold and seeder.overlap lie between 0 and 1.")
        require_count("seeder.frame", frame or 0, 0)
        self.instances, self.flow, self.remove_camera = instances, flow, remove_camera
        self.threshold, self.overlap, self.frame, self.every_frame = threshold, overlap, frame, every_frame
        self.connected, self.growth = connected, growth

    def check(self, video: Video) -> None:
        video.index_of(self.frame)

    def load(self, hardware: Hardware) -> None:
        self.instances.load(hardware)

    def seeds(self, video: Video) -> Iterator[Seed]:
        indices = range(len(video)) if self.every_frame else [video.index_of(self.frame)]
        for index, pair in zip(indices, video.pairs(indices), strict=True):
            yield self._seed(index, *pair)

    def _seed(self, index: int, frame: np.ndarray, neighbour: np.ndarray) -> Seed:
        flow = self.flow(frame, neighbour)
        speed = magnitude(without_camera(flow) if self.remove_camera else flow)
        moving = moving_mask(speed, self.threshold)
        if not moving.any():
            return Seed(index, moving.astype(np.uint8), 0.0, "nothing moves on the seed frame")
        chosen = on_motion(self.instances(frame), moving, self.overlap)
        mask = np.logical_or.reduce(chosen) if chosen else moving
        if self.connected:
            mask = strongest_piece(mask, speed)
        mask = grow(mask, self.growth)
        if not chosen:
            return Seed(index, mask.astype(np.uint8), 0.25, "no instance moves, so the seed is the flow mask")
        return Seed(index, mask.astype(np.uint8), 0.5 + iou(mask, moving) / 2, "these instances lie on the motion")
