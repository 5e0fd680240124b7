"""Mending a track's masks with the detail network. Nothing feeds back into the track."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.pixels.geometry import box_of, padded, resize, scaled, size_of
from vos.pixels.window import Window
from vos.timing import stage
from vos.tracking.base import Estimate, Track
from vos.tracking.detail.evidence import evidence
from vos.tracking.detail.network import SHIPPED, load_detail


class Refiner:
    """`conf/tracker/memory.yaml` explains the settings."""

    def __init__(self, weights: str | None, margin: float, largest: int, link: float) -> None:
        require_count("tracker.refiner.largest", largest)
        require(0 < link <= 0.5, f"tracker.refiner.link={link} is not allowed: give more than 0, and at most 0.5.")
        self.weights, self.margin, self.largest, self.link = weights or SHIPPED, margin, largest, link

    def load(self, hardware: Hardware) -> None:
        self.device, self.network = hardware.device, load_detail(self.weights).requires_grad_(False)
        self.network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def around(self, track: Track, frame: np.ndarray) -> Track:
        """`track`, which has started on `frame`, with its masks refined."""
        return DetailedTrack(self, track, frame)

    def __call__(self, frame: np.ndarray, neighbour: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """A rope is followed out of the window, for as long as it goes on."""
        if not (box := box_of(probability > 0.5)):
            return probability
        zoom = min(1, (self.largest / ((box[2] - box[0]) * (box[3] - box[1]))) ** 0.5)
        size, levels = scaled(size_of(frame), zoom), cv2.convertScaleAbs(probability, alpha=255)
        images = [cv2.resize(image, size[::-1]) for image in (frame, neighbour, levels)]
        window = Window.around(size, np.multiply(box, zoom), self.margin)
        refined = self._within(window, *images)
        if (found := box_of(refined > self.link)) and window.cuts(found):
            refined = self._within(Window.whole(size), *images)
        refined = resize(refined, size_of(frame))
        return refined if refined.max() > 0.5 else probability

    def _within(self, window: Window, frame: np.ndarray, neighbour: np.ndarray, levels: np.ndarray) -> np.ndarray:
        maps, (height, width) = evidence(frame, neighbour, levels, window), window.size
        # Each new size costs the convolutions a plan, so there are few.
        batch = torch.from_numpy(padded(maps, 2 * self.network.stride)).to(self.device)[None]
        refined = self.network(batch)[0, :height, :width].sigmoid().cpu().numpy()
        return window.place(refined * self._attached(refined, levels[window.area] > 127))

    def _attached(self, refined: np.ndarray, mask: np.ndarray) -> np.ndarray:
        count, pieces = cv2.connectedComponents(((refined > self.link) | mask).view(np.uint8))
        kept = np.bincount(pieces[mask], minlength=count) > 0
        kept[0] = True
        return kept[pieces]


class DetailedTrack(Track):
    def __init__(self, refiner: Refiner, track: Track, frame: np.ndarray) -> None:
        self.refiner, self.track, self.before = refiner, track, frame

    def lose(self) -> None:
        self.track.lose()

    def step(self, frame: np.ndarray) -> Estimate:
        return self.steps([frame])[0]

    def steps(self, frames: list[np.ndarray]) -> list[Estimate]:
        estimates, neighbours, self.before = self.track.steps(frames), [self.before, *frames[:-1]], frames[-1]
        with stage("refine"):
            return [
                replace(estimate, probability=self.refiner(frame, neighbour, estimate.probability))
                for estimate, frame, neighbour in zip(estimates, frames, neighbours, strict=True)
            ]
