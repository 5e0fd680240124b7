"""The things that a composed scene is made of: cut-outs, what comes with them, and what merely looks alive."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from vos.pixels.geometry import Size, box_of, resize, scaled, size_of


@dataclass(frozen=True)
class Layer:
    pixels: np.ndarray
    """uint8 RGBA [h, w, 4]"""
    corner: tuple[int, int] = (0, 0)
    """(x, y) in the scene, at time 0."""
    is_object: bool = True
    companion: "Layer | None" = None
    """Its shadow or reflection, which moves with it and is no object."""


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def smooth_noise(random: Generator, size: Size, cells: int, channels: int = 1) -> np.ndarray:
    """float32 [H, W] or [H, W, channels], of about unit deviation."""
    coarse = random.standard_normal((cells + 1, cells + 1, channels), np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)


def cut_out(image: np.ndarray, mask: np.ndarray) -> Layer:
    left, top, right, bottom = box_of(mask) or (0, 0, 1, 1)
    return Layer(np.dstack([image, mask * np.uint8(255)])[top:bottom, left:right].copy(), (left, top))


def placed(layer: Layer, side: float, scene: Size, random: Generator) -> Layer:
    """With this longer side, anywhere in the scene or partly out of it."""
    pixels = resize(layer.pixels, scaled(size_of(layer.pixels), side / max(size_of(layer.pixels))))
    pixels = pixels[:, :: random.choice([-1, 1])]
    if random.random() < 0.25:  # as seen from above
        pixels = np.rot90(pixels, int(random.integers(1, 4)))
    x, y = random.uniform(0.02, 0.98, 2) * scene[::-1] - np.array(pixels.shape[1::-1]) / 2
    return replace(layer, pixels=np.ascontiguousarray(pixels), corner=(int(x), int(y)))


def ball(random: Generator) -> Layer:
    """A plain ellipse, for what no dataset labels."""
    pixels = np.zeros((64, int(64 * random.choice([1, 1, 1.5, 2.5])), 4), np.uint8)
    pixels[..., :3] = np.clip(
        random.uniform(0, 255, 3) + 15 * smooth_noise(random, size_of(pixels), 3)[..., None], 0, 255
    )
    centre = pixels.shape[1] // 2, 32
    pixels[..., 3] = cv2.ellipse(np.zeros(size_of(pixels), np.uint8), centre, centre, 0, 0, 360, 255, -1)
    return Layer(pixels)


def accompanied(layer: Layer, random: Generator) -> Layer:
    """With a shadow cast in any direction, or with its reflection below."""
    (height, width), (x, y) = size_of(layer.pixels), layer.corner
    if random.random() < 0.35:
        mirrored = (layer.pixels[::-1] * [1, 1, 1, random.uniform(0.3, 0.85)]).astype(np.uint8)
        return replace(layer, companion=Layer(mirrored, (x, y + height), False))
    lean, length, foot = random.uniform(-1.2, 1.2), random.uniform(-0.7, 0.5), random.uniform(0.7, 1) * height
    cast = np.array([[1, -lean, lean * foot + 1.2 * height], [0, length, height - length * foot]])
    alpha = cv2.warpAffine(layer.pixels[..., 3], cast, (width + round(2.4 * height), 2 * height))
    shadow = np.zeros((*alpha.shape, 4), np.uint8)
    shadow[..., 3] = cv2.blur(alpha, (3, 3)) * random.uniform(0.3, 0.85)
    return replace(layer, companion=Layer(shadow, (x - round(1.2 * height), y + round(foot) - height), False))


def pole(image: np.ndarray, random: Generator) -> Layer:
    """Near scenery, which a passing camera slides across the picture: a post, or a mound at the bottom."""
    height, width = size_of(image)
    if random.random() < 0.6:
        across = max(2, int(width * random.uniform(0.01, 0.07)))
        shade = random.uniform(30, 140) + random.uniform(0, 100) * np.sin(np.linspace(0, np.pi, across))
        pixels = np.full((height, across, 4), 255, np.uint8)
        pixels[..., :3] = shade[:, None] * random.uniform(0.8, 1, 3)
        return Layer(pixels, (int(random.integers(width)), 0), False)
    tall, wide = (int(side * random.uniform(0.15, 0.4)) for side in (height, width))
    mound = cv2.ellipse(np.zeros((tall, wide), np.uint8), (wide // 2, tall), (wide // 2, tall), 0, 0, 360, 255, -1)
    return Layer(np.dstack([image[-tall:, :wide], mound]), (int(random.integers(width - wide)), height - tall), False)


def boulder(image: np.ndarray, random: Generator) -> Layer:
    """Near scenery that stands out: a lump on the picture's lower edge, with the texture of some other place in it."""
    height, width = size_of(image)
    tall, wide = (max(2, int(side * random.uniform(0.15, 0.45))) for side in (height, width))
    top, left = random.integers(height - tall), random.integers(width - wide)
    texture = image[top : top + tall, left : left + wide] * random.uniform(0.5, 1.2) * random.uniform(0.8, 1.1, 3)
    texture += random.uniform(0, 25) * smooth_noise(random, (tall, wide), int(random.integers(6, 40)))[..., None]
    across, up = np.meshgrid(np.linspace(-1, 1, wide), np.linspace(1, 0, tall))
    inside = np.hypot(across, up) + random.uniform(0, 0.1) * smooth_noise(random, (tall, wide), 4) < 0.93
    pixels = np.dstack([texture.clip(0, 255), 255 * inside]).astype(np.uint8)
    return Layer(pixels, (int(random.integers(width - wide)), height - tall), False)


def write_text(frame: np.ndarray, style: int, time: int) -> None:
    """Burn in a running clock or subtitles, and perhaps a logo. `style` seeds all that does not change with time."""
    random, (height, width) = np.random.default_rng(style), size_of(frame)
    at = int(width * random.uniform(0, 0.5)), int(height * random.choice([0.07, 0.12, 0.88, 0.96]))
    letters = list("0123456789:-" if random.random() < 0.5 else "aeioulmnrstTW  ")
    changing = np.random.default_rng([style, (time + 10_000) // random.choice([1, 1, 12])])
    text = "".join([*random.choice(letters, random.integers(3, 16)), *changing.choice(letters, random.integers(1, 8))])
    size, colour = width * random.uniform(0.0008, 0.0018), random.choice([160, 255, 255], 3).tolist()
    for ink, thickness in (((0, 0, 0), 3), (colour, 1))[random.integers(2) :]:
        cv2.putText(frame, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, ink, thickness, cv2.LINE_AA)
    if random.random() < 0.4:
        x, y = int(width * random.choice([0.08, 0.9])), int(height * random.choice([0.12, 0.87]))
        cv2.circle(frame, (x, y), int(width * random.uniform(0.02, 0.06)), random.uniform(0, 255, 3).tolist(), -1)
        cv2.putText(frame, text[:2], (x - width // 50, y), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1)


def backdrop(size: Size, random: Generator) -> np.ndarray:
    """A studio screen, an arena or the dark: one colour, unevenly lit, perhaps with a frame round it."""
    colour = random.uniform(0, 255, 3) if random.random() < 0.4 else np.full(3, random.choice([5, 60, 130, 235]))
    light = random.uniform(0, 20) * smooth_noise(random, size, 2) + random.uniform(0, 4) * smooth_noise(
        random, size, 60
    )
    image = np.clip(colour + light[..., None], 0, 255).astype(np.uint8)
    if random.random() < 0.5:
        thickness = int(size[0] * random.uniform(0.05, 0.3))
        cv2.rectangle(image, (0, 0), size[::-1], [random.uniform(0, 120)] * 3, thickness)
    return cv2.blur(image, (3, 3))
