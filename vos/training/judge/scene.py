"""Short clips with known masks, made by moving layers over a photo or over real footage.

A scene's frame at time 0 is the same whatever motion it is given, so one pass of SAM serves several clips, and only
motion can tell the objects that move from those that do not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from vos.pixels.flow import pixel_grid
from vos.pixels.geometry import Size, size_of
from vos.training.judge.layers import Layer, log_uniform, smooth_noise, write_text

STILL, MOVING = 1, 2
"""A scene's labels, beside 0 and `VOID`."""


@dataclass(frozen=True)
class Chances:
    """What happens in a composed scene. `conf/model/judge.yaml` explains each."""

    moving: float
    camera: float
    parallax: float
    ripples: float
    weather: float
    pasted: float
    backdrop: float
    companion: float
    pole: float
    text: float
    grey: float
    small: float
    haze: float
    own: float
    gesture: float
    boulder: float
    smallest: float
    largest: float
    unrest: float


@dataclass(frozen=True)
class Sensor:
    """What the camera and the broadcaster do to every frame."""

    grey: bool
    contrast: float
    level: float
    blur: float
    noise: float
    quality: int
    text: int | None
    bars: int

    @classmethod
    def draw(cls, chances: Chances, random: Generator) -> "Sensor":
        hazy = random.random() < chances.haze
        return cls(
            grey=random.random() < chances.grey,
            contrast=random.uniform(0.25, 0.6) if hazy else random.uniform(0.85, 1.1),
            level=random.uniform(70, 200) if hazy else random.uniform(0, 255),
            blur=random.choice([0, 0, 0.5, 0.9]),
            noise=random.choice([0, 1, 2, 5]) * chances.unrest,
            quality=int(random.uniform(45, 100)),
            text=int(random.integers(1 << 30)) if random.random() < chances.text else None,
            bars=int(random.choice([12, 20])) if random.random() < chances.text / 2 else 0,
        )

    def __call__(self, frame: np.ndarray, time: int) -> np.ndarray:
        if self.grey:
            frame = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        frame = cv2.GaussianBlur(frame, (5, 5), self.blur) if self.blur else frame
        grain = np.random.default_rng(time + 10_000).integers(0, 256, size_of(frame), np.uint8)
        gain = self.noise / 74  # the deviation of that grain
        offset = (1 - self.contrast) * self.level - 127.5 * gain
        frame = cv2.addWeighted(frame, self.contrast, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB), gain, offset)
        if self.text is not None:
            write_text(frame, self.text, time)
        self.frame_off(frame)
        return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, self.quality])[1], cv2.IMREAD_COLOR)

    def frame_off(self, image: np.ndarray) -> None:
        if self.bars:
            image[: len(image) // self.bars] = image[-(len(image) // self.bars) :] = 0


class Course:
    """How one layer moves: along a line, with a sway, and with limbs that swing."""

    def __init__(self, layer: Layer, drift: np.ndarray, moving: bool, gesture: float, random: Generator) -> None:
        size = size_of(layer.pixels)
        self.layer, self.moving, self.velocity, self.growth = layer, moving, drift, 0.0
        self.sway, self.limbs, self.rhythm = np.zeros(2), None, random.uniform(0.15, 0.9)
        if not moving:
            return
        heading = random.standard_normal(2) * [1, 0.6]
        heading *= log_uniform(random, 0.25, min(14, 3 + max(size) / 2)) / np.hypot(*heading)
        on_the_spot = max(size) > 70 and random.random() < gesture
        if on_the_spot:
            self.sway = random.uniform(-2, 2, 2) * random.integers(2)
        else:
            followed = max(size) > 30 and np.hypot(*drift) > 1.5 and random.random() < 0.5
            self.velocity = heading / 8 if followed else drift + heading
            self.growth = random.normal(0, 0.006)
        if on_the_spot or (max(size) > 16 and random.random() < 0.7):
            self.limbs = smooth_noise(random, size, 3, 2) * np.float32(max(size) * log_uniform(random, 0.01, 0.05))
        if self.limbs is not None and on_the_spot:  # as when someone speaks or waves
            inside = np.argwhere(layer.pixels[..., 3] >= layer.pixels[..., 3].max())
            distance = np.square(pixel_grid(size) - np.float32(random.choice(inside)[::-1])).sum(axis=2)
            self.limbs *= 1.5 * np.exp(-distance / np.float32(max(size) * random.uniform(0.15, 0.5)) ** 2)[..., None]

    def draw(self, frame: np.ndarray, time: int, labels: np.ndarray | None = None) -> None:
        swing = float(np.sin(self.rhythm * time))
        shift, scale = self.velocity * time + self.sway * swing, float(np.exp(np.clip(self.growth * time, -0.7, 0.5)))
        pixels = self.layer.pixels
        if self.limbs is not None and time:
            pixels = cv2.remap(pixels, self.limbs * swing, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)
        centre = self.layer.corner + np.array(pixels.shape[1::-1]) / 2
        for layer, image in ((self.layer.companion, None), (self.layer, pixels)):
            if layer:
                corner = centre + (layer.corner - centre) * scale + shift
                area, alpha = _paste(frame, layer.pixels if image is None else image, corner, scale)
        if labels is not None and alpha.size:
            covered = alpha > 0.5
            if max(size_of(pixels)) < max(size_of(frame)) / 50:  # or it would vanish from a coarse map
                covered = cv2.dilate((alpha > 0.3).view(np.uint8), None) > 0
            labels[area][covered] = (MOVING if self.moving else STILL) * self.layer.is_object


def _paste(
    frame: np.ndarray, pixels: np.ndarray, corner: np.ndarray, scale: float
) -> tuple[tuple[slice, slice], np.ndarray]:
    """Blend RGBA `pixels` into `frame`. Returns the area drawn on, and their opacity over it."""
    left, top = np.clip(np.floor(corner) - 2, 0, frame.shape[1::-1]).astype(int)
    right, bottom = np.clip(corner + scale * np.array(pixels.shape[1::-1]) + 3, 0, frame.shape[1::-1]).astype(int)
    area = np.s_[top:bottom, left:right]
    if right <= left or bottom <= top:
        return area, np.zeros(0)
    move = np.column_stack([scale * np.eye(2), corner - (left, top)])
    colour = cv2.warpAffine(pixels, move, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpAffine(pixels[..., 3], move, (right - left, bottom - top)).astype(np.float32) / 255
    frame[area] = cv2.blendLinear(cv2.cvtColor(colour, cv2.COLOR_RGBA2RGB), frame[area], alpha, 1 - alpha)
    return area, alpha


class Scenery:
    """A photo in which no object moves, though the camera, water, smoke, snow and light may."""

    def __init__(self, image: np.ndarray, chances: Chances, random: Generator) -> None:
        self.image, size = image, size_of(image)
        self.drift = self.camera = self._camera(size, chances, random)
        self.shake = random.choice([0, 0, 0.3, 1.5]) * chances.unrest**2 * random.standard_normal(2)
        self.flicker = random.choice([0, 0, 0.03, 0.15]) * chances.unrest
        self.ripples: list[np.ndarray] = []
        if random.random() < chances.ripples:
            where = np.clip(2 * smooth_noise(random, size, 2) + random.uniform(-1, 2), 0, 1)[..., None]
            cells, reach = int(log_uniform(random, 5, 70)), log_uniform(random, 0.7, 7)
            self.ripples = [smooth_noise(random, size, cells, 2) * where * reach for _ in range(2)]
            self.drift = self.drift + where * np.float32(random.normal(0, 1.2, 2) * random.integers(2))  # a current
        self.pace = random.uniform(0.2, 1.2)

    @staticmethod
    def _camera(size: Size, chances: Chances, random: Generator) -> np.ndarray:
        """Each pixel's velocity, [H, W, 2]."""
        if random.random() >= chances.camera:
            return np.zeros((*size, 2), np.float32)
        places, speed = pixel_grid(size) / np.array(size[::-1], np.float32) - 0.5, log_uniform(random, 0.3, 9)
        drift = speed * (random.standard_normal(2) * [1, 0.3] + places * random.normal(0, 1.5) * random.integers(2))
        if random.random() < chances.parallax:  # the ground is nearer towards the bottom
            below = places[..., 1] - random.uniform(-0.3, 0.3)
            nearness = np.maximum(below, 0) * 4 if random.random() < 0.7 else (below > 0) * 1.0
            drift *= (random.uniform(0, 0.6) + nearness + 0.15 * abs(smooth_noise(random, size, 3)))[..., None]
        return drift.astype(np.float32)

    def drift_at(self, layer: Layer) -> np.ndarray:
        """The velocity of something that stands where `layer` does. What is no object is nearer, and faster."""
        foot = np.add(layer.corner[::-1], np.multiply(size_of(layer.pixels), (1, 0.5))).astype(int)
        return self.camera[tuple(np.clip(foot, 0, np.subtract(size_of(self.image), 1)))] * (
            1 if layer.is_object else 2.5
        )

    def __call__(self, time: int) -> np.ndarray:
        if not time:
            return self.image.copy()
        shift = self.drift * -time
        if self.ripples:
            shift += self.ripples[0] * float(np.sin(self.pace * time))
            shift += self.ripples[1] * float(1 - np.cos(1.3 * self.pace * time))
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        frame = cv2.remap(self.image, shift, None, flags, None, cv2.BORDER_REFLECT)
        return cv2.convertScaleAbs(frame, alpha=1 + self.flicker * np.sin(time / 7))


class Weather:
    """Drifting smoke, or falling snow."""

    def __init__(self, size: Size, random: Generator) -> None:
        if random.random() < 0.6:
            billows = sum(smooth_noise(random, size, 3 * 2**octave) / 1.8**octave for octave in range(4))
            self.density = np.clip(billows * random.uniform(0.3, 1) + random.uniform(-0.3, 0.3), 0, 0.95)
            self.wind = smooth_noise(random, size, 5, 2) + np.float32(random.normal(0, 1.5, 2))
        else:
            self.density = np.clip(smooth_noise(random, size, int(random.uniform(60, 160))) - 2, 0, 0.5) * 1.5
            self.wind = 2 * smooth_noise(random, size, 30, 2) + random.normal((0, -5), 3).astype(np.float32)
        self.white = np.full((*size, 3), random.uniform(170, 250), np.uint8)

    def __call__(self, frame: np.ndarray, time: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        density = cv2.remap(self.density.astype(np.float32), self.wind * time, None, flags, None, cv2.BORDER_REFLECT)
        return cv2.blendLinear(self.white, frame, density, 1 - density)


@dataclass(frozen=True)
class Clip:
    """Frames by their time, which counts from the labelled one."""

    scenery: Callable[[int], np.ndarray]
    labels: np.ndarray
    """The scenery's own labels at time 0."""
    courses: list[Course]
    sensor: Sensor
    shake: np.ndarray
    weather: Weather | None = None

    def frame(self, time: int, labels: np.ndarray | None = None) -> np.ndarray:
        frame = self.weather(self.scenery(time), time) if self.weather else self.scenery(time)
        for course in self.courses:
            course.draw(frame, time, labels)
        if time and self.shake.any():
            move = np.column_stack([np.eye(2), self.shake * np.sin([1.7 * time, 2.9 * time])])
            frame = cv2.warpAffine(frame, move, frame.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return self.sensor(frame, time)

    def truth(self) -> np.ndarray:
        """uint8 [H, W] at time 0: 0, `STILL`, `MOVING` or `VOID`."""
        labels = self.labels.copy()
        self.frame(0, labels)
        self.sensor.frame_off(labels)
        return labels
