"""Temporal stability T (Perazzi et al. 2016): how much a mask's outline deforms from one frame to the next."""

import cv2
import numpy as np

TOLERANCE = 3  # pixels, both for simplifying an outline and for spacing its points
ANGLES = 12
RADII = np.geomspace(1 / 8, 2, 5)
SCALE = 5
ZOOM = 4


def outline(mask: np.ndarray) -> np.ndarray:
    """Points [N, 2] along the simplified contour that has the most vertices; none for an empty mask."""
    # The toolkit follows the pixels' edges, and pixels that only share a corner do not touch.
    enlarged = cv2.resize(mask.astype(np.uint8), None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
    contours, _ = cv2.findContours(cv2.erode(enlarged, np.ones((2, 2), np.uint8)), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    polygons = [cv2.approxPolyDP(contour, ZOOM * TOLERANCE, closed=True)[:, 0] / ZOOM for contour in contours]
    polygon = max(polygons, key=len, default=np.zeros((0, 2)))
    edges = [
        np.linspace(start, end, int(np.ceil(np.hypot(*(end - start)) / TOLERANCE)), endpoint=False)
        for start, end in zip(polygon, np.roll(polygon, -1, axis=0), strict=True)
    ]
    return np.vstack([np.zeros((0, 2)), *edges])


def shape_contexts(points: np.ndarray) -> np.ndarray:
    """[N, 60]: for each point, a log-polar histogram of all the points."""
    offsets = points[None] - points[:, None]
    distances = np.hypot(offsets[..., 0], offsets[..., 1])
    rings = np.searchsorted(RADII, distances / distances.mean(), side="right")
    sectors = (np.arctan2(offsets[..., 1], offsets[..., 0]) % (2 * np.pi) * (ANGLES / (2 * np.pi))).astype(int) % ANGLES
    bins = (np.arange(len(points))[:, None] * len(RADII) + rings) * ANGLES + sectors
    counts = np.bincount(bins[rings < len(RADII)], minlength=len(points) * len(RADII) * ANGLES).reshape(len(points), -1)
    return (counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)


def cheapest_path(costs: np.ndarray) -> np.ndarray:
    """The cells [L, 2] of the cheapest monotone path from corner to corner."""
    totals, sums = np.empty(costs.shape), np.cumsum(costs, axis=1, dtype=float)
    totals[0] = sums[0]
    for row in range(1, len(costs)):
        above = np.minimum(totals[row - 1], np.concatenate([[np.inf], totals[row - 1, :-1]]))
        # Moving right is a running minimum once the row's own costs are taken out.
        totals[row] = sums[row] + np.minimum.accumulate(above + costs[row] - sums[row])
    path = [(costs.shape[0] - 1, costs.shape[1] - 1)]
    while path[-1] != (0, 0):
        row, column = path[-1]
        options = [(row - 1, column - 1), (row - 1, column), (row, column - 1)]
        path.append(min((cell for cell in options if min(cell) >= 0), key=lambda cell: totals[cell]))
    return np.array(path[::-1])


def deformation(first: np.ndarray, second: np.ndarray) -> float:
    """T between two outlines' shape contexts."""
    theirs = second.T.copy()
    costs = (
        np.array([(np.square(ours - theirs) / (ours + 1e-12 + theirs)).sum(axis=0) for ours in first[..., None]]) / 2
    )
    path = cheapest_path(costs)
    costs = np.roll(costs, tuple(-1 - path[costs[tuple(path.T)].argmin()]), axis=(0, 1))
    path = cheapest_path(costs)
    path = path[np.argsort(costs[tuple(path.T)], kind="stable")]
    for axis in (0, 1):  # each point keeps its cheapest partner
        path = path[np.sort(np.unique(path[:, axis], return_index=True)[1])]
    return SCALE * float(costs[tuple(path.T)].mean())


class Stability:
    """Takes a video's masks in order. Pairs with an empty mask are skipped."""

    def __init__(self) -> None:
        self.values: list[float] = []
        self._last: np.ndarray | None = None

    def add(self, mask: np.ndarray) -> None:
        points = outline(mask)
        current = shape_contexts(points) if len(points) > 2 else None
        if current is not None and self._last is not None:
            self.values.append(deformation(self._last, current))
        self._last = current
