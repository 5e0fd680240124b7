"""A close look at a candidate, for a seed with sharp edges and thin parts."""

from dataclasses import dataclass

import numpy as np

from vos.pixels.geometry import box_of, iou, resize, seamless, size_of
from vos.pixels.window import Window
from vos.sam.model import Sam, box_prompts, require_side, side_for
from vos.seeding.keyframes.keyframe import Candidate, Keyframe, Proposal
from vos.seeding.keyframes.proposals import readings_of


@dataclass(frozen=True)
class Outliner:
    """`conf/seeder/keyframes.yaml` explains the settings."""

    size: int
    zoom: float
    margin: float
    faithful: float
    coarse_cells: int
    decisive: float
    seam: float

    def __post_init__(self) -> None:
        require_side("seeder.outline_size", self.size)

    def __call__(self, sam: Sam, key: Keyframe, candidate: Candidate) -> np.ndarray:
        """Its boolean mask at the frame's size."""
        full = size_of(key.frame)
        rough = [mask for part in candidate.parts if (mask := resize(part.logits, full) > 0).any()]
        if not rough:
            return np.zeros(full, bool)
        union = np.logical_or.reduce(rough)
        window = Window.around(full, box_of(union), self.margin)
        encoding = sam.encode(window.crop(key.frame, side_for(self.zoom * max(window.size), 256, self.size)))
        targets = [union, *rough] if len(rough) > 1 else [union]
        boxes = window.locate(np.array([box_of(mask) for mask in targets]).reshape(-1, 2, 2))
        readings = readings_of(sam, encoding, *box_prompts(boxes))
        least = self.faithful * min(1, candidate.mask.sum() / self.coarse_cells) ** 0.5
        whole, *closer = (self._fitted(*pair, window, least) for pair in zip(readings, targets, strict=True))
        parts = [mask if close is None else close for close, mask in zip(closer or [whole], rough, strict=True)]
        if whole is not None and all(whole[part].mean() > self.faithful for part in parts):
            return whole
        return seamless(parts, max(1, round(self.seam * max(window.size))))

    def _fitted(self, readings: list[Proposal], rough: np.ndarray, window: Window, least: float) -> np.ndarray | None:
        """A blend of SAM's readings, by how solid they are and how well they fit the `rough` mask. None if the best
        overlaps it by under `least`: then the close look has seen something else."""
        target = window.crop(rough, len(readings[0].mask)) > 0.5
        overlaps = np.array([iou(one.mask, target) for one in readings])
        fits = overlaps**2 * [one.solidity for one in readings] + 1e-9
        blend = np.average([one.logits for one in readings], axis=0, weights=(fits / fits.max()) ** self.decisive)
        mask = window.paste(blend.astype(np.float32)) > 0.5
        return mask if overlaps[fits.argmax()] >= least and mask.any() else None
