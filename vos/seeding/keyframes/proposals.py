"""From the judge's map to objects: SAM's masks for a detector's boxes, and for what those leave unexplained."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vos.pixels.geometry import box_iou, box_of, distance_to, grow, iou, resize_labels, size_of
from vos.sam.encoder import Encoding
from vos.sam.model import INSIDE, Sam, box_prompts
from vos.seeding.instances import Detections
from vos.seeding.keyframes.keyframe import Keyframe, Proposal, mean_under
from vos.seeding.scores import solidity


def blobs_in(mask: np.ndarray, weight: np.ndarray, most: int) -> list[np.ndarray]:
    """The `most` connected pieces of `mask` that hold the most `weight`."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    totals = np.bincount(pieces.ravel(), weight.ravel(), count)[1:]
    return [pieces == piece + 1 for piece in np.argsort(-totals, kind="stable")[:most]]


def union_of(parts: list[Proposal] | tuple[Proposal, ...], key: Keyframe) -> np.ndarray:
    return np.any([np.zeros(key.grid, bool), *(part.mask for part in parts)], axis=0)


@dataclass(frozen=True)
class Proposer:
    """`conf/seeder/keyframes.yaml` explains the settings."""

    repeated: float
    absorbed: float
    support: float
    gesture: float
    thing: float
    leftover: float
    plain_solidity: float
    plain_cells: int
    mirrored: float
    fewest_cells: int
    seam: int
    together: float

    def detected(self, key: Keyframe, sam: Sam, found: Detections) -> list[Proposal]:
        """A mask for each detection, without those that repeat a surer one or are a part of another."""
        parts: list[Proposal] = []
        thing = key.thing
        for readings, box, score, name in zip(
            readings_of(sam, key.encoding, *box_prompts(found.boxes)), *found, strict=True
        ):
            cells = box * np.tile(key.grid[::-1], 2)
            fits = [
                one.solidity * box_iou(box_of(one.mask), cells) * (1 + mean_under(one.mask, thing)) for one in readings
            ]
            part = replace(readings[np.argmax(fits)], category=str(name), detection=float(score))
            if part.mask.any() and mean_under(part.mask, union_of(parts, key)) < self.repeated:
                parts = [one for one in parts if mean_under(one.mask, part.mask) < self.absorbed] + [part]
        return parts

    def supported(self, key: Keyframe, parts: list[Proposal]) -> list[Proposal]:
        """Those that are wanted, and objects of which a part is. The maps then mark these whole."""
        kept = [part for part in parts if mean_under(part.mask, key.wanted) >= self.support]
        alone = (key.wanted > 0.5) & ~grow(union_of(kept, key), self.seam)
        for part in (part for part in parts if part not in kept):
            if mean_under(part.mask, alone) >= self.gesture and mean_under(part.mask, key.objectness) >= self.thing:
                kept.append(part)
                whole = part.mask * np.float32(mean_under(part.mask & alone, key.wanted))
                key.wanted, key.movement = np.maximum(key.wanted, whole), np.maximum(key.movement, whole)
        return kept

    def undetected(self, key: Keyframe, sam: Sam, blob: np.ndarray, covered: np.ndarray) -> list[Proposal]:
        """The masks that best fill what `covered` leaves of one blob of the map, and spill least beyond it."""
        parts: list[Proposal] = []
        left, least = blob & ~grow(covered, 1), self.leftover * blob.sum()
        if left.sum() <= least:
            return parts
        # SAM sees the whole frame too coarsely for a small object, so the map's own outline competes too.
        plain = Proposal(np.where(grow(blob, 1), key.wanted - 0.5, np.float32(-0.5)), self.plain_solidity)
        proposals = [plain] * bool(blob.sum() <= self.plain_cells and mean_under(blob, covered) < self.leftover)
        if blob.sum() >= self.fewest_cells:
            pieces, scale = blobs_in(left, key.wanted, 2), np.tile(key.grid[::-1], 2)
            boxes = np.array(list({box_of(piece) for piece in [blob, *pieces] if piece.sum() > least})) / scale
            points = np.array([_deepest(piece) for piece in pieces])[:, None] / scale[:2]
            prompted = readings_of(sam, key.encoding, *box_prompts(boxes)) + readings_of(
                sam, key.encoding, points, np.full((len(points), 1), INSIDE)
            )
            proposals += [one for readings in prompted for one in readings]
        while proposals and left.sum() > least:
            gains = [
                ((key.wanted - 0.5) * blob - 0.5 * ~blob)[one.mask & ~covered].sum() * one.solidity for one in proposals
            ]
            best = proposals[np.argmax(gains)]
            if max(gains) <= 0 or (best.mask & left).sum() <= least:
                break
            parts.append(replace(best, logits=np.where(covered & ~grow(~covered, 1), -abs(best.logits), best.logits)))
            covered, proposals = covered | best.mask, [one for one in proposals if one is not plain]
            left = left & ~grow(covered, 1)
        return parts

    def without_reflections(self, key: Keyframe, parts: list[Proposal]) -> list[Proposal]:
        """Drop what lies right under another part and has its shape upside down, and take it off the judge's map."""
        images = [lower for lower in parts if any(self._mirrors(upper.mask, lower.mask) for upper in parts)]
        key.wanted = key.wanted * ~(grow(union_of(images, key), 2) & ~union_of([*{*parts} - {*images}], key))
        return [part for part in parts if part not in images]

    def _mirrors(self, upper: np.ndarray, lower: np.ndarray) -> bool:
        above, below = box_of(upper), box_of(lower)
        if not (above and below and abs(below[1] - above[3]) <= min(self.seam, (above[3] - above[1]) / 4)):
            return False
        image = lower[below[1] : below[3]]
        source = resize_labels(upper[above[1] : above[3]], size_of(image))
        # Two balls, or two cars in a lane, fit each other either way up.
        return iou(source[::-1], image) > max(self.mirrored, iou(source, image) + (1 - self.mirrored) / 2)

    def joined(self, key: Keyframe, parts: list[Proposal], mounts: bool) -> list[tuple[Proposal, ...]]:
        """Groups of parts that touch and move together. Two detected things join only with `mounts`, and not if they
        are of one class."""
        groups: list[tuple[Proposal, ...]] = []
        for part in parts:  # the detected ones come first
            linked = [
                group
                for group in groups
                if any(
                    (not part.category or (mounts and part.category != one.category))
                    and self._move_as_one(key, part, one)
                    for one in group
                )
            ]
            linked = linked if mounts and part.category else linked[:1]
            groups = [group for group in groups if group not in linked] + [
                (*(one for group in linked for one in group), part)
            ]
        return groups

    def _move_as_one(self, key: Keyframe, first: Proposal, second: Proposal) -> bool:
        if not (grow(first.mask, 1) & second.mask).any():
            return False
        ours, theirs = (
            np.median(key.velocity[one.mask & grow(other.mask, self.seam)], axis=0)
            for one, other in ((first, second), (second, first))
        )
        return bool(np.hypot(*(ours - theirs)) < self.together * (1 + max(np.hypot(*ours), np.hypot(*theirs))))


def readings_of(sam: Sam, encoding: Encoding, points: np.ndarray, kinds: np.ndarray) -> list[list[Proposal]]:
    """SAM's four readings of each prompt."""
    if not len(points):
        return []
    decoding = sam.decode(encoding, points, kinds)
    return [
        [Proposal(logits, solidity(logits, quality)) for logits, quality in zip(*prompt, strict=True)]
        for prompt in zip(decoding.logits.cpu().numpy(), decoding.quality.tolist(), strict=True)
    ]


def _deepest(mask: np.ndarray) -> np.ndarray:
    """The (x, y) that lies farthest inside a mask."""
    depth = distance_to(~np.pad(mask, 1))[1:-1, 1:-1]
    return np.add(np.unravel_index(depth.argmax(), depth.shape)[::-1], 0.5)
