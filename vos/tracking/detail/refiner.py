"""Mending a track's masks with the detail network. Nothing feeds back into SAM's memory."""

from pathlib import Path

import cv2
import numpy as np

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.unet import WIDTHS
from vos.pixels.geometry import Box, box_iou, box_of, hull, padded, resize, scaled, size_of
from vos.pixels.window import Window
from vos.tracking.corrector import Design, load_corrector
from vos.tracking.detail.evidence import CHANNELS, evidence

SHIPPED = Path(__file__).with_name("detail.safetensors")
DESIGN = Design("detail", CHANNELS, WIDTHS)


class Refiner:
    """`conf/tracker/memory.yaml` explains the settings."""

    def __init__(
        self, weights: str | None, margin: float, smallest: int, largest: int, link: float, rope: float
    ) -> None:
        require_count("tracker.refiner.smallest", smallest, 0)
        require_count("tracker.refiner.largest", largest)
        require(0 < link <= 0.5, f"tracker.refiner.link={link} is not allowed: give more than 0, and at most 0.5.")
        self.weights, self.margin, self.largest, self.link = weights or SHIPPED, margin, largest, link
        self.smallest, self.rope = smallest, rope

    def load(self, hardware: Hardware) -> None:
        self.network = load_corrector(self.weights, DESIGN).frozen(hardware.device)

    def reaches_out(self, body: Box | None, refined: np.ndarray) -> bool:
        """Whether the `refined` mask has gained a part far from the `body`, as a rope is. No flow carries that."""
        return bool(body and box_iou(body, hull(body, box_of(refined > 0.5) or body)) < self.rope)

    def __call__(self, frame: np.ndarray, neighbour: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """A rope is followed out of the window, for as long as it goes on."""
        box = box_of(probability > 0.5) or (0, 0, 0, 0)
        if (area := (box[2] - box[0]) * (box[3] - box[1])) <= self.smallest:
            return probability
        zoom = min(1, (self.largest / area) ** 0.5)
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
        refined = self.network.logits(padded(maps, 2 * self.network.stride))[:height, :width].sigmoid().cpu().numpy()
        return window.place(refined * self._attached(refined, levels[window.area] > 127))

    def _attached(self, refined: np.ndarray, mask: np.ndarray) -> np.ndarray:
        count, pieces = cv2.connectedComponents(((refined > self.link) | mask).view(np.uint8))
        kept = np.bincount(pieces[mask], minlength=count) > 0
        kept[0] = True
        return kept[pieces]
