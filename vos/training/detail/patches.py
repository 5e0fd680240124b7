"""From a frame, its true mask and the tracker's estimate, to patches on which the detail network learns."""

from dataclasses import dataclass

import cv2
import numpy as np

from vos.pixels.geometry import box_of, disk, grow, hull, iou, resize, scaled, size_of
from vos.pixels.window import Window
from vos.tracking.detail.evidence import ALONG_FLOW, DISTANCE, PROBABILITY, evidence
from vos.training.detail.ropes import Place, Ropes, Scene
from vos.training.patches import filmed, patch_round


@dataclass(frozen=True)
class Patching:
    """`conf/model/detail.yaml` explains the settings."""

    side: int
    views: int
    patches: list[int]
    tracked: float
    large_error: int
    places: list[float]
    chances: dict[str, float]

    def of(self, scene: Scene, levels: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """uint8 [side, side, CHANNELS + 1] each, from one random view. `levels` are the tracker's, from 0 to 255."""
        scene, levels = self._view(scene, levels, random)
        box = box_of(levels > 127)
        if not box or iou(scene.truth, levels > 127) < self.tracked:
            return []
        window = Window.around(size_of(levels), hull(box, box_of(scene.truth) or box), random.uniform(0.2, 1))
        maps = evidence(scene.picture, scene.neighbour, levels, window)
        maps = np.dstack([maps, scene.truth[window.area] * np.uint8(255)])
        mask = maps[..., PROBABILITY] > 127
        errors, stirring = mask != (maps[..., -1] > 127), cv2.absdiff(maps[..., ALONG_FLOW], 128) > 40
        pools = errors, mask & ~grow(mask, -1), stirring & (maps[..., DISTANCE] > 30)
        patches = []
        for pool, count in zip(map(np.flatnonzero, pools), self.patches, strict=True):
            for pixel in random.choice(pool, count if len(pool) else 0):
                patch = patch_round(maps, pixel, self.side, random)
                wrong = np.count_nonzero((patch[..., PROBABILITY] > 127) != (patch[..., -1] > 127))
                # A lost limb cannot be mended from so near, and would teach the network to doubt every mask.
                if random.random() * (1 + (wrong / self.large_error) ** 2) < 1:
                    patches.append(patch)
        return patches

    def _view(self, scene: Scene, levels: np.ndarray, random: np.random.Generator) -> tuple[Scene, np.ndarray]:
        happens = {name: random.random() < chance for name, chance in self.chances.items()}
        size = scaled(size_of(levels), random.uniform(0.35, 1) if happens["small"] else 1)
        order = [1, 1, 1] if happens["grey"] else random.permutation(3) if happens["recoloured"] else [0, 1, 2]
        pictures = [resize(one, size).take(order, axis=2) for one in (scene.picture, scene.neighbour)]
        truth, moved = (resize(mask * np.uint8(255), size) > 127 for mask in (scene.truth, scene.moved))
        scene, levels = Scene(pictures[0], pictures[1], truth, moved), resize(levels, size)
        for name, operation, most in (("thinned", cv2.MORPH_OPEN, 2), ("filled", cv2.MORPH_CLOSE, 4)):
            if happens[name]:
                levels = cv2.morphologyEx(levels, operation, disk(int(random.integers(1, most + 1))))
                levels = cv2.GaussianBlur(levels, (0, 0), 0.6)
        if happens["ropes"]:
            ropes = Ropes(scene, random)
            for place in random.choice(len(Place), random.integers(1, 4), p=self.places):
                ropes.draw(list(Place)[place])
        noise, quality = happens["noisy"] * random.uniform(2, 10), int(random.integers(60, 95))
        if noise or happens["ropes"]:
            scene.picture, scene.neighbour = (filmed(one, noise, quality, random) for one in pictures)
        if happens["still"]:
            scene.neighbour = scene.picture
        return scene, levels
