"""A close look at the chosen object, for a seed with sharp edges and thin parts."""

import numpy as np

from vos.sam.model import Sam, box_prompts
from vos.seeding.grouping import Group
from vos.seeding.proposals import solidity
from vos.video.geometry import box_of, grow, iou, resize, size_of
from vos.video.window import Window

MARGIN = 0.2
SEAM = 0.01  # of the window
FAITHFUL = 0.6  # IoU with the rough mask, below which the close look has seen something else


def outline(sam: Sam, frame: np.ndarray, group: Group, size: int) -> np.ndarray:
    """The group's boolean mask at the frame's size."""
    masks = [group.mask] * (len(group.parts) > 1) + [part.mask for part in group.parts]
    rough = [resize(mask.astype(np.float32), size_of(frame)) > 0.5 for mask in masks]
    rough = [mask for mask in rough if mask.any()]
    window = Window.around(size_of(frame), box_of(rough[0]), MARGIN)
    boxes = window.locate(np.reshape([box_of(mask) for mask in rough], (-1, 2, 2)))
    decoding = sam.decode(sam.encode(window.crop(frame, size)), *box_prompts(boxes))
    closer = []
    for position, (mask, readings) in enumerate(zip(rough, decoding.logits.cpu().numpy(), strict=True)):
        target = window.crop(mask, size // 4) > 0.5
        overlaps = np.array([iou(logits > 0, target) for logits in readings])
        firmness = np.array(list(map(solidity, readings, decoding.quality[position].tolist())))
        best = int((overlaps**2 * firmness).argmax())
        is_union = position == 0 and len(group.parts) > 1
        if overlaps[best] >= FAITHFUL and not (is_union and firmness[best] < 0.75):
            closer.append(window.paste(readings[best]) > 0.5)
        elif not is_union:
            closer.append(mask)
    union = np.logical_or.reduce(closer)
    # SAM leaves a seam where two parts meet, and a tracker would keep it.
    reach = max(1, round(SEAM * max(window.size)))
    seams = np.sum([grow(mask, reach) for mask in closer[-len(group.parts) :]], axis=0) > 1
    return union | (seams & grow(grow(union, reach), -reach))
