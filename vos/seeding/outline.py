"""A close look at the chosen object, for a seed with sharp edges and thin parts."""

from dataclasses import dataclass

import numpy as np

from vos.pixels.geometry import box_of, grow, iou, resize, resize_labels, size_of
from vos.pixels.window import Window
from vos.sam.model import box_prompts
from vos.seeding.candidates import Keyframe
from vos.seeding.grouping import Group
from vos.seeding.proposals import SOLID, solidity

MARGIN = 0.3
SEAM = 0.01  # of the window
FAITHFUL = 0.6  # overlap with the rough mask, below which the close look has seen something else
DECISIVE = 6  # readings that fit about equally well are blended, and worse ones hardly count
AS_SURE = 0.95
HELD = 0.03, 0.2  # of the object's area: less is a wavering edge, and more is a neighbour
FAR_EDGES = 0.02, 0.02, 0.98, 0.98


@dataclass(frozen=True)
class Outline:
    mask: np.ndarray
    solidity: float
    faithful: bool


def outline(key: Keyframe, group: Group, size: int) -> np.ndarray:
    """The group's boolean mask at the frame's size."""
    sam, full = key.scene.sam, size_of(key.frame)
    rough = [resize(part.mask.astype(np.float32), full) > 0.5 for part in group.parts]
    rough = [mask for mask in rough if mask.any()]
    union = np.logical_or.reduce(rough)
    window = Window.around(full, box_of(union), MARGIN)
    encoding = sam.encode(window.crop(key.frame, size))

    def box(mask: np.ndarray) -> np.ndarray:
        return window.locate(np.array(box_of(mask)).reshape(2, 2)).ravel()

    def read(boxes: np.ndarray, masks: list[np.ndarray]) -> list[Outline]:
        decoding = sam.decode(encoding, *box_prompts(boxes))
        prompts = zip(decoding.logits.cpu().numpy(), decoding.quality.tolist(), masks, strict=True)
        return [_fitted(readings, qualities, mask, window) for readings, qualities, mask in prompts]

    targets = [union, *rough] if len(rough) > 1 else [union]
    whole, *closer = read(np.array([box(mask) for mask in targets]), targets)
    parts = [close.mask if close.faithful else mask for close, mask in zip(closer or [whole], rough, strict=True)]
    complete = whole.faithful and all(whole.mask[part].mean() > FAITHFUL for part in parts)
    mask = whole.mask if complete else _joined(parts, max(1, round(SEAM * max(window.size))))
    # A detector's box ends at the hands, so each side in turn is opened to what the object may hold.
    wider = read(np.where(np.eye(4, dtype=bool), FAR_EDGES, box(union)), [mask] * 4)
    still = resize_labels(key.motion.left_behind(group.mask), full)
    return np.logical_or.reduce([mask, *(one.mask for one in wider if _holds(mask, whole.solidity, one, still))])


def _fitted(readings: np.ndarray, qualities: list[float], rough: np.ndarray, window: Window) -> Outline:
    """From SAM's readings [4, h, w] of one prompt, by how solid they are and how well they fit the `rough` mask."""
    target = window.crop(rough, readings.shape[1]) > 0.5
    overlaps = np.array([iou(logits > 0, target) for logits in readings])
    solidities = np.array(list(map(solidity, readings, qualities)))
    fits = overlaps**2 * solidities + 1e-9
    blend = np.average(readings, axis=0, weights=(fits / fits.max()) ** DECISIVE).astype(np.float32)
    mask, best = window.paste(blend) > 0.5, fits.argmax()
    return Outline(mask, solidities[best], bool(overlaps[best] >= FAITHFUL and mask.any()))


def _joined(parts: list[np.ndarray], reach: int) -> np.ndarray:
    """Their union, without the seams that SAM leaves where two parts meet and that a tracker would keep."""
    union, seams = np.logical_or.reduce(parts), np.sum([grow(part, reach) for part in parts], axis=0) > 1
    return union | (seams & grow(grow(union, reach), -reach))


def _holds(mask: np.ndarray, sureness: float, wider: Outline, still: np.ndarray) -> bool:
    """Whether `wider` is the object and a little more that moves too, and is as solid. A shadow or spray is less so."""
    added = wider.mask & ~grow(mask, 2)
    little = HELD[0] < np.count_nonzero(added) / np.count_nonzero(mask) < HELD[1]
    return bool(little and wider.solidity >= max(SOLID, AS_SURE * sureness) and still[added].mean() < 0.5)
