"""Patches with a known alpha and a faulty mask, composed from VOC's photos, for the edge network to learn from."""

from pathlib import Path

import cv2
import numpy as np

from vos.exports.matting.evidence import Plate, evidence
from vos.exports.matting.planes import blurred, depth_in, filled, smeared
from vos.pixels.flow import along, pixel_grid
from vos.pixels.geometry import grow
from vos.video.images import read_image
from vos.video.masks import VOID, read_mask

SIDE, KEPT = 104, 80  # the rim that is cut off gives the middle its context
SIZE = SIDE, SIDE
GRID = pixel_grid(SIZE) - np.float32(SIDE / 2)


class Composer:
    def __init__(self, voc: Path, seed: int = 0) -> None:
        self.random = np.random.default_rng(seed)
        self.photos, self.objects = [], []
        for path in sorted((voc / "SegmentationClass").glob("*.png")):
            photo, labels = read_image(voc / "JPEGImages" / f"{path.stem}.jpg"), read_mask(path, VOID)
            self.photos.append(photo)
            core = (labels > 0) & (labels != VOID)
            if len(outline := np.argwhere(core & ~grow(core, -1))) > 200:
                self.objects.append((photo, core.view(np.uint8), outline[:, ::-1]))

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The network's evidence [KEPT, KEPT, C] and the true alpha [KEPT, KEPT]."""
        zoom = self._between(1, 2.5) if self._chance(0.35) else 1  # stands for the frame's size
        drawn = self._chance(0.06)  # hard edges and no noise, as in a screen recording
        softness = 0 if drawn else self._between(0.4, 1.2) if self._chance(0.65) else self._between(1, 3.5)
        softness *= zoom if self._chance(0.7) else 1
        shutter = 0 if drawn else self.random.choice([0, 0.5, self.random.uniform(0.1, 1)], p=[0.15, 0.5, 0.35])
        velocity = self._velocity(zoom * self._between(1, 40) * self._chance(0.8))
        layer = self._layer(*self._body(zoom), softness, shutter * velocity)
        found = layer[..., 3]
        if self._chance(0.25):
            swing = self._velocity(zoom * self._between(2, 50))
            limb = self._layer(*self._limb(zoom), softness, shutter * swing)
            layer = limb + (1 - limb[..., 3:]) * layer
            lost = self._noise(40) > self.random.uniform(-1, 2)  # trackers lose the tips of fast limbs
            found = np.where(lost, found, layer[..., 3])
        scenery, alpha = self._scenery(zoom), layer[..., 3]
        picture = layer[..., :3] + (1 - alpha[..., None]) * scenery * self._shadow(alpha)
        exact = self._chance(0.7 if drawn else 0.08)
        mask = alpha > 0.5 if exact else self._tracked(found, picture, zoom)
        noise, quality = (0, None) if drawn else (self.random.uniform(0, 4), self.random.integers(55, 110))
        plate = self._plate(self._recorded(scenery, noise / 2, quality), mask, velocity, zoom)
        measured = velocity + self._velocity(self._between(0.1, 3)) if self._chance(0.9) else 0 * velocity
        kept = np.s_[(SIDE - KEPT) // 2 : (SIDE + KEPT) // 2]
        return evidence(self._recorded(picture, noise, quality), mask, measured, plate)[kept, kept], alpha[kept, kept]

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _between(self, low: float, high: float) -> float:
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def _noise(self, grain: float) -> np.ndarray:
        cells = round(SIDE / grain) + 2
        return cv2.resize(self.random.standard_normal((cells, cells), np.float32), SIZE, interpolation=cv2.INTER_CUBIC)

    def _velocity(self, speed: float) -> np.ndarray:
        angle, turn = self.random.uniform(0, 2 * np.pi), self.random.normal(0, 0.004)
        return (speed * ([np.cos(angle), np.sin(angle)] + GRID[..., ::-1] * [turn, -turn])).astype(np.float32)

    def _view(self, centre: np.ndarray, scale: float, *pictures: np.ndarray) -> list[np.ndarray]:
        move = cv2.getRotationMatrix2D(centre.tolist(), self.random.normal(0, 20) * self._chance(0.6), scale)
        move[:, 2] += SIDE / 2 - centre + self.random.uniform(-12, 12, 2)
        views = (cv2.warpAffine(one, move, SIZE, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT) for one in pictures)
        return [view.astype(np.float32) / 255 for view in views]

    def _texture(self, zoom: float) -> np.ndarray:
        photo = self.photos[self.random.integers(len(self.photos))]
        return self._view(self.random.random(2) * photo.shape[1::-1], zoom * self._between(0.7, 1.6), photo)[0]

    def _paint(self, zoom: float) -> np.ndarray:
        """A colour, with none or some of a photo's texture."""
        texture, share = self._texture(zoom), self.random.uniform(-0.2, 0.7)
        return (self.random.random(3, np.float32) + max(share, 0) * (texture - texture.mean(axis=(0, 1)))).clip(0, 1)

    def _scenery(self, zoom: float) -> np.ndarray:
        scenery = self._paint(zoom) if self._chance(0.12) else self._texture(zoom)
        return smeared(scenery, self._velocity(self._between(1, 10)), 5) if self._chance(0.25) else scenery

    def _body(self, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        photo, core, outline = self.objects[self.random.integers(len(self.objects))]
        colours, shape = self._view(self.random.choice(outline), zoom * self._between(0.6, 1.6), photo, 255 * core)
        depth = depth_in(shape > 0.5)
        if self._chance(0.3):
            colours = self._paint(zoom) if self._chance(0.5) else self._texture(zoom)
        else:  # beyond its outline the photo shows its own background
            colours = np.where(depth[..., None] > 0, colours, filled(colours, depth > 0))
        ragged = self._noise(zoom * self._between(3, 12)) * zoom * self.random.uniform(0, 1.5) * self._chance(0.5)
        depth = blurred(depth, zoom) + ragged + self.random.uniform(0, 2)
        if self._chance(0.4):  # rim light, or shade
            rim = np.exp(-np.maximum(depth, 0) / (zoom * self._between(1, 6)))
            colours = colours + (rim * (self.random.normal(0, 0.08) + 0.08 * self._noise(20)))[..., None]
        shape = (depth + 0.5).clip(0, 1)
        if self._chance(0.1):
            shape = np.maximum(shape, smeared(self._hair(depth, zoom), self._velocity(12 * zoom), 12).clip(0, 1))
        return colours.clip(0, 1), shape

    def _hair(self, depth: np.ndarray, zoom: float) -> np.ndarray:
        return np.float32(3) * (self._noise(2 * zoom) > 1.2) * (np.abs(depth) < 2 * zoom)

    def _limb(self, zoom: float) -> tuple[np.ndarray, np.ndarray]:
        ends = [tuple(self.random.integers(low, SIDE - low, 2).tolist()) for low in (25, -40)]
        shape = cv2.line(np.zeros(SIZE, np.uint8), *ends, 255, round(zoom * self._between(3, 28)), cv2.LINE_AA)
        return self._paint(zoom), shape / np.float32(255)

    def _layer(self, colours: np.ndarray, shape: np.ndarray, softness: float, path: np.ndarray) -> np.ndarray:
        """Premultiplied RGBA."""
        alpha = (blurred(shape, softness) if softness else shape.round())[..., None]
        layer = np.dstack([colours * alpha, alpha]).astype(np.float32)
        return smeared(layer, path.astype(np.float32), int(np.clip(np.abs(path).max(), 1, 20)))

    def _shadow(self, alpha: np.ndarray) -> np.ndarray:
        cast = blurred(along(alpha, self._velocity(self._between(3, 40))), self._between(1, 6))
        return 1 - cast[..., None] * self.random.uniform(0, 0.7) * self._chance(0.15)

    def _tracked(self, alpha: np.ndarray, picture: np.ndarray, zoom: float) -> np.ndarray:
        """A mask as a tracker gives it: rounded, off by a pixel or more, and drawn to the picture's edges."""
        stray = zoom * self._between(0.25, 2)
        drift = np.dstack([self._noise(zoom * self._between(12, 60)) for _ in range(2)]) * np.float32(stray)
        coarse = along(blurred(alpha, zoom * self._between(0.7, 3)), drift)
        coarse = (0.5 + 3 * (coarse - self.random.normal(0.5, 0.06) - 0.05 * self._noise(30))).clip(0, 1)
        if self._chance(0.7):  # the guided filter
            light, reach = picture.mean(axis=2), 1.3 * zoom
            mean, level = blurred(light, reach), blurred(coarse, reach)
            slope = (blurred(light * coarse, reach) - mean * level) / (blurred(light**2, reach) - mean**2 + 2.5e-4)
            coarse = blurred(slope, reach) * light + blurred(level - slope * mean, reach)
        return coarse > 0.5

    def _recorded(self, picture: np.ndarray, noise: float, quality: int | None) -> np.ndarray:
        """With noise, and with JPEG standing in for a video codec unless `quality` is None or over 100."""
        levels = (255 * picture + noise * self.random.standard_normal(picture.shape, np.float32)).clip(0, 255)
        stored = levels.round().astype(np.uint8)
        if quality and quality <= 100:
            stored = cv2.imdecode(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1], -1)
        return stored / np.float32(255)

    def _plate(self, scenery: np.ndarray, mask: np.ndarray, velocity: np.ndarray, zoom: float) -> Plate:
        """What the object uncovers as it moves: at times misaligned, in other light, or simply wrong."""
        clear = (-depth_in(mask) / zoom / 6 - 2 / 3).clip(0, 1) ** 2
        travel = velocity + self._velocity(self._between(0.3, 8) * self._chance(0.6))
        seen = sum(along(clear, travel * gap) for gap in (-8, -4, -2, -1, 1, 2, 4, 8)[: self.random.choice([4, 8])])
        slip = self._between(1, 8) if self._chance(0.2) else self._between(0.05, 0.6)
        colours = along(scenery, self._velocity(slip)) * np.float32(self.random.normal(1, 0.015))
        if self._chance(0.15):
            wrong = (self._noise(30) - 0.5).clip(0, 1)[..., None]
            colours += wrong * (self._texture(zoom) - colours)
        return Plate(colours, np.minimum(seen, 1) * self._chance(0.85))
