"""Clips composed with a known alpha: soft edges, motion blur and a fast limb, under noise and H.264."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vos.pixels.geometry import Size, grow, resize
from vos.video.images import read_image
from vos.video.masks import read_mask

FRAMES = 16
SHUTTER = np.linspace(-0.25, 0.25, 13)  # moments of one exposure, in frames
NOISE = 2


@dataclass(frozen=True)
class Scene:
    """A DAVIS object over another video's scenery. Lengths are in pixels at 480p, and speeds in those a frame."""

    actor: str
    scenery: str
    scale: float
    speed: float = 0
    pan: float = 0
    softness: float = 0.7
    """The sigma of the object's edge."""
    swing: float = 0
    """How far a limb swings to each side, in degrees."""
    animated: bool = False
    """Whether the object also moves as it does in its own video."""
    size: Size = (480, 854)


TUNING = {
    "walk": Scene("bear", "drift-chicane", 0.7, speed=8, animated=True),
    "dash": Scene("car-shadow", "dog", 0.7, speed=26),
    "wave": Scene("blackswan", "car-shadow", 0.8, speed=2, pan=5, swing=55),
    "fur": Scene("dog", "blackswan", 1.0, speed=1, pan=1, softness=2.5),
}
HELD_OUT = {
    "amble": Scene("camel", "blackswan", 0.7, speed=6, pan=3, animated=True),
    "sprint": Scene("dog", "drift-chicane", 0.8, speed=22, pan=8, softness=1.2),
    "juggle": Scene("bear", "dog", 0.7, swing=60, size=(1080, 1920)),
}


def _labelled(davis: Path, name: str, number: int) -> tuple[np.ndarray, np.ndarray]:
    frame = read_image(davis / f"JPEGImages/480p/{name}/{number:05d}.jpg")
    return frame, read_mask(davis / f"Annotations/480p/{name}/{number:05d}.png") > 0


def _painted_out(frame: np.ndarray, hole: np.ndarray) -> np.ndarray:
    return cv2.inpaint(frame, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)


def _layer(colours: np.ndarray, mask: np.ndarray, softness: float) -> np.ndarray:
    """Premultiplied float RGBA."""
    alpha = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), softness)[..., None]
    return np.dstack([colours * alpha, alpha])


def _placed(
    layer: np.ndarray, pivot: np.ndarray, at: np.ndarray, degrees: float, scale: float, size: Size
) -> np.ndarray:
    move = cv2.getRotationMatrix2D(pivot.tolist(), degrees, scale)
    move[:, 2] += at - pivot
    return cv2.warpAffine(layer, move, size[::-1])


def composed(davis: Path, scene: Scene) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each frame, as uint8 RGB, and the object alone, as premultiplied float RGBA with alpha from 0 to 1."""
    zoom, random = scene.size[0] / 480, np.random.default_rng(0)
    frame, mask = _labelled(davis, scene.scenery, 0)
    scenery = resize(_painted_out(frame, grow(mask, 7)), scene.size).astype(np.float32)
    arm = cv2.circle(cv2.line(np.zeros((230, 80), np.uint8), (40, 25), (40, 190), 1, 20), (40, 195), 20, 1, -1)
    skin = np.float32([215, 160, 130]) * np.linspace(0.6, 1.2, 80, dtype=np.float32)[:, None].clip(max=1.15)
    limb = _layer(np.broadcast_to(skin, (230, 80, 3)), arm, scene.softness)
    for number in range(FRAMES):
        if number == 0 or scene.animated:
            frame, mask = _labelled(davis, scene.actor, number)
            # The rim of a DAVIS object holds its own video's background, so it is painted anew from within.
            colours = _painted_out(frame, grow(mask, 10) & ~grow(mask, -2))
            body = _layer(colours, mask, scene.softness / scene.scale)
        if number == 0:
            middle = np.argwhere(mask).mean(axis=0)[::-1] + np.array([0, 20 * bool(scene.swing)])
        actor, behind = np.zeros((*scene.size, 4), np.float32), np.zeros_like(scenery)
        for moment in number + SHUTTER:
            at = zoom * np.array([427 + scene.speed * (moment - FRAMES / 2), 290 + 3 * np.sin(moment / 2)])
            layer = _placed(body, middle, at, 0, zoom * scene.scale, scene.size)
            if scene.swing:
                front = _placed(limb, np.array([40, 25]), at, 180 + scene.swing * np.sin(moment / 2), zoom, scene.size)
                layer = front + (1 - front[..., 3:]) * layer
            actor += layer / len(SHUTTER)
            shift = np.float32([[1, 0, -zoom * scene.pan * moment], [0, 1, 0]])
            behind += cv2.warpAffine(scenery, shift, scene.size[::-1], borderMode=cv2.BORDER_REFLECT) / len(SHUTTER)
        picture = actor[..., :3] + (1 - actor[..., 3:]) * behind + random.normal(0, NOISE, behind.shape)
        yield picture.clip(0, 255).round().astype(np.uint8), actor
