"""What the detail network is shown of a frame. Its weights were trained on these numbers, so they are no settings."""

import cv2
import numpy as np

from vos.pixels.colours import likeness
from vos.pixels.flow import InverseSearchFlow, along, camera_motion, grey
from vos.pixels.geometry import resize, size_of
from vos.pixels.pyramid import placement
from vos.pixels.window import Window

CHANNELS = 8
PROBABILITY, DISTANCE, COLOUR, ALONG_FLOW, ALONG_CAMERA = range(5)  # then red, green and blue
FLOW_PIXELS = 100 * 100
SURROUNDINGS = 15  # pixels round the mask, whose colours count as the background's
_flow = InverseSearchFlow(quick=True)


def evidence(frame: np.ndarray, neighbour: np.ndarray, levels: np.ndarray, window: Window) -> np.ndarray:
    """uint8 [h, w, CHANNELS] over `window`, from two frames in a row and the tracker's probabilities from 0 to 255."""
    picture, levels = (np.ascontiguousarray(image[window.area]) for image in (frame, levels))
    inside = (levels > 127).view(np.uint8)
    distance = cv2.convertScaleAbs(cv2.sqrt(cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3)), alpha=12)
    around = cv2.dilate(inside, np.ones((2 * SURROUNDINGS + 1,) * 2, np.uint8)) - inside
    colour = likeness(picture, picture, inside, around)
    return cv2.merge([levels, distance, colour, *_changes(frame, neighbour, window), picture])


def _changes(frame: np.ndarray, neighbour: np.ndarray, window: Window) -> list[np.ndarray]:
    """The frame less its neighbour, laid over it along the flow and along the camera's motion, round 128.

    Scenery seen through a hole follows the camera. A rope is too thin for flow, and follows neither. Motion is measured
    on the whole frame, since the object fills too much of its window.
    """
    (height, width), own, other = size_of(frame), grey(frame), grey(neighbour)
    step = int(np.clip(np.sqrt(own.size / FLOW_PIXELS) + 0.5, 1, min(height, width)))
    whole = np.s_[: height // step * step, : width // step * step]  # whole factors are OpenCV's quick ones
    flow = _flow.between(*(resize(one[whole], (height // step, width // step)) for one in (own, other)))
    placed, enlarged = placement(window.box, window.size), placement((0, 0, step, step), (1, 1))
    to_flow, size = np.linalg.inv(enlarged) @ placed, window.size[::-1]
    backwards, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    moves = cv2.warpAffine(flow * step + np.array(window.box[:2], np.float32), to_flow[:2], size, None, backwards, edge)
    warped = (
        along(other, moves),
        cv2.warpPerspective(other, enlarged @ camera_motion(flow, samples=20) @ to_flow, size, None, backwards, edge),
    )
    return [cv2.addWeighted(own[window.area], 2, one, -2, 128) for one in warped]
