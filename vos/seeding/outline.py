"""A close look at the chosen object, for a seed with sharp edges and thin parts."""

from dataclasses import dataclass

import numpy as np

from vos.sam.model import Sam, box_prompts
from vos.seeding.grouping import Group
from vos.seeding.proposals import SOLID, solidity
from vos.video.geometry import box_of, grow, iou, resize, size_of
from vos.video.window import Window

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


def outline(sam: Sam, frame: np.ndarray, group: Group, size: int) -> np.ndarray:
    """The group's boolean mask at the frame's size."""
    rough = [resize(part.mask.astype(np.float32), size_of(frame)) > 0.5 for part in group.parts]
    rough = [mask for mask in rough if mask.any()]
    union = np.logical_or.reduce(rough)
    window = Window.around(size_of(frame), box_of(union), MARGIN)
    encoding = sam.encode(window.crop(frame, size))

    def box(mask: np.ndarray) -> np.ndarray:
        return window.locate(np.array(box_of(mask)).reshape(2, 2)).ravel()

    def read(prompt: np.ndarray, mask: np.ndarray) -> Outline:
        decoding = sam.decode(encoding, *box_prompts(prompt[None]))
        return _fitted(decoding.logits[0].cpu().numpy(), decoding.quality[0].tolist(), mask, window)

    whole = read(box(union), union)
    closer = [read(box(mask), mask) for mask in rough] if len(rough) > 1 else [whole]
    parts = [close.mask if close.faithful else mask for close, mask in zip(closer, rough, strict=True)]
    complete = whole.faithful and all(whole.mask[part].mean() > FAITHFUL for part in parts)
    mask = whole.mask if complete else _joined(parts, max(1, round(SEAM * max(window.size))))
    # A detector's box ends at the hands, so each side in turn is opened to what the object may hold.
    wider = [read(prompt, mask) for prompt in np.where(np.eye(4, dtype=bool), FAR_EDGES, box(union))]
    return np.logical_or.reduce([mask, *(one.mask for one in wider if _holds(mask, whole.solidity, one))])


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


def _holds(mask: np.ndarray, sureness: float, wider: Outline) -> bool:
    """Whether `wider` is the object and a little more, and as solid. A shadow or spray makes it less so."""
    added = float(np.count_nonzero(wider.mask & ~grow(mask, 2)) / np.count_nonzero(mask))
    return wider.solidity >= max(SOLID, AS_SURE * sureness) and HELD[0] < added < HELD[1]
