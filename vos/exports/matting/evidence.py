"""What the edge network is shown of a frame."""

from dataclasses import dataclass

import numpy as np

from vos.exports.matting.planes import blurred, depth_in, dot, filled, smeared

CHANNELS = 16
# The shipped weights were trained on these, so they are no settings.
SURE_DEPTH = 3  # pixels from a mask's outline, beyond which it is mostly right
USUAL_SHUTTER = 0.5  # of the time between two frames


@dataclass(frozen=True)
class Plate:
    """The background as other frames show it: RGB [H, W, 3] from 0 to 1, and how well each pixel is `seen`."""

    colours: np.ndarray
    seen: np.ndarray


def evidence(picture: np.ndarray, mask: np.ndarray, velocity: np.ndarray, plate: Plate) -> np.ndarray:
    """[H, W, CHANNELS], from RGB between 0 and 1 and the object's `velocity` [H, W, 2] in pixels a frame.

    The first channel is the softened mask, which the network corrects.
    """
    depth, soft = depth_in(mask), blurred(mask, 1)
    front = filled(picture, np.where(depth > SURE_DEPTH, 1, 0.02 * mask))  # a thin part has no sure pixel
    back = filled(picture, depth < -SURE_DEPTH)
    change = picture - plate.colours
    channels = [
        soft - 0.5,
        smeared(soft, USUAL_SHUTTER * velocity) - 0.5,
        np.clip(depth / 16, -1, 1),
        picture.mean(axis=2) - 0.5,
        3 * (picture - front),
        3 * (picture - back),
        *_unmixed(picture, front, back),
        *(plate.seen * channel for channel in _unmixed(picture, front, plate.colours)),
        plate.seen * np.tanh(6 * np.sqrt(dot(change, change))),
        plate.seen,
    ]
    return np.dstack(channels).astype(np.float32)


def _unmixed(picture: np.ndarray, front: np.ndarray, back: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The alpha, less a half, that best explains each pixel as a mix of two colours, and how far apart those are."""
    span = front - back
    contrast = dot(span, span)
    alpha = dot(picture - (front + back) / 2, span) / (contrast + 1e-3)
    return alpha.clip(-1, 1), np.tanh(3 * np.sqrt(contrast))
