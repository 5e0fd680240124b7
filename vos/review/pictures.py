"""What the page shows, as JPEG."""

import cv2
import numpy as np

from vos.exports.overlay import draw
from vos.pixels.geometry import fit, resize, resize_labels, size_of
from vos.pixels.window import Window

THUMBNAIL, MARGIN = 128, 0.15


def colour_of(label: int) -> str:
    """The colour in which the overlay outlines this label, for CSS."""
    return "#" + draw(np.zeros((1, 1, 3), np.uint8), np.full((1, 1), label, np.uint8)).tobytes().hex()


def with_masks(frame: np.ndarray, labels: np.ndarray, chosen: int | None) -> bytes:
    """The overlay, with a white line round the `chosen` label."""
    labels = resize_labels(labels, size_of(frame))
    picture = draw(frame, labels)
    if chosen:
        outlines, _ = cv2.findContours((labels == chosen).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, (255, 255, 255), 1)
    return jpeg(picture)


def thumbnail(frame: np.ndarray, box: np.ndarray) -> bytes:
    part = frame[Window.around(size_of(frame), box, MARGIN).area]
    return jpeg(resize(part, fit(size_of(part), THUMBNAIL)))


def jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
