"""Scores of several objects, whose predicted ids are matched to the true ones (Caelles et al. 2019)."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from vos.metrics.frames import region_and_contour, summarise
from vos.metrics.pooled import best_pairs
from vos.pixels.geometry import box_iou, box_of

Masks = dict[int, np.ndarray]
"""Boolean masks by id, without the empty ones."""


def matched_scores(
    frames: Iterable[tuple[Masks, Masks]], true_ids: list[int] | None = None
) -> dict[str, dict[str, float]]:
    """Each true object's statistics and `track IoU` against its partner, from each frame's (predicted, true) masks.

    The partners are the one-to-one matching with the highest mean of J and F.
    """
    pairs: dict[tuple[int, int], dict[int, tuple[float, float]]] = defaultdict(dict)
    shared: dict[tuple[int, int], int] = defaultdict(int)
    areas: list[dict[int, dict[int, int]]] = [defaultdict(dict), defaultdict(dict)]
    length = 0
    for length, (found, truth) in enumerate(frames, 1):
        for side, masks in zip(areas, (found, truth), strict=True):
            for one, mask in masks.items():
                side[one][length - 1] = int(np.count_nonzero(mask))
        for true_id, target in truth.items():
            reach = np.add(box_of(target) or 0, np.array([-1, -1, 1, 1]) * (0.01 * sum(target.shape) + 2))
            for found_id in (one for one, mask in found.items() if box_iou(box_of(mask), reach)):
                pairs[true_id, found_id][length - 1] = region_and_contour(found[found_id], target)
                shared[true_id, found_id] += int(np.count_nonzero(found[found_id] & target))

    def table(true_id: int, found_id: int) -> np.ndarray:
        scores = np.ones((length, 2))  # what a frame scores on which both are absent
        scores[[*areas[0][found_id], *areas[1][true_id]]] = 0
        for frame, pair in pairs[true_id, found_id].items():
            scores[frame] = pair
        return scores

    rows = true_ids or sorted(areas[1])
    columns = sorted(areas[0]) + [0] * (len(rows) - len(areas[0]))  # 0 stands for no partner
    means = np.array([[table(row, column).mean() for column in columns] for row in rows]).reshape(
        len(rows), len(columns)
    )
    results = {}
    for row, column in zip(*best_pairs(means), strict=True):
        true_id, found_id = rows[row], columns[column]
        union = sum(areas[0][found_id].values()) + sum(areas[1][true_id].values()) - shared[true_id, found_id]
        overlap = 100 * shared[true_id, found_id] / max(union, 1)
        results[str(true_id)] = summarise(table(true_id, found_id)) | {"track IoU": overlap}
    return results
