"""Sizes, boxes and overlaps. Sizes are (height, width); boxes are (left, top, right, bottom) in pixel edges."""

import cv2
import numpy as np

Size = tuple[int, int]
Box = tuple[int, int, int, int]


def size_of(image: np.ndarray) -> Size:
    return image.shape[0], image.shape[1]


def scaled(size: Size, factor: float) -> Size:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def fit(size: Size, longest: int) -> Size:
    """`size`, shrunk if its longer side is above `longest`."""
    return scaled(size, min(1, longest / max(size)))


def resize(image: np.ndarray, size: Size) -> np.ndarray:
    """Smoothly resize [H, W] or [H, W, C]."""
    if size_of(image) == size:
        return image
    shrinks = image.shape[0] * image.shape[1] > 2 * size[0] * size[1]
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def resize_labels(labels: np.ndarray, size: Size) -> np.ndarray:
    """Resize ids or booleans [H, W] without mixing them."""
    if size_of(labels) == size:
        return labels
    return cv2.resize(labels.astype(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT).astype(labels.dtype)


def padded(image: np.ndarray, multiple: int) -> np.ndarray:
    """With its last rows and columns repeated, until `multiple` divides its sides."""
    return cv2.copyMakeBorder(image, 0, -image.shape[0] % multiple, 0, -image.shape[1] % multiple, cv2.BORDER_REPLICATE)


def box_of(mask: np.ndarray) -> Box | None:
    """The tightest box round a boolean mask, or None if it is empty."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return (left, top, left + width, top + height) if width else None


def iou(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union of two boolean masks; 1 when both are empty."""
    union = np.count_nonzero(first | second)
    return float(np.count_nonzero(first & second) / union) if union else 1.0


def box_iou(first: Box | np.ndarray | None, second: Box | np.ndarray) -> float:
    if first is None:
        return 0.0
    boxes = np.array([first, second], float)
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(min=0).prod()
    return float(shared / max((boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared, 1e-9))


def disk(radius: int) -> np.ndarray:
    offsets = np.arange(-radius, radius + 1)
    return (offsets[:, None] ** 2 + offsets**2 <= radius**2).astype(np.uint8)


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    """Dilate a boolean mask with a disk, or erode it if `radius` is negative."""
    operation = cv2.dilate if radius >= 0 else cv2.erode
    return operation(mask.astype(np.uint8), disk(abs(radius))).view(bool)


def seamless(parts: list[np.ndarray], reach: int) -> np.ndarray:
    """The union of boolean masks, without the gaps that SAM leaves where two of them meet."""
    union, seams = np.logical_or.reduce(parts), np.sum([grow(part, reach) for part in parts], axis=0) > 1
    return union | (seams & grow(grow(union, reach), -reach))


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Each pixel's Euclidean distance to the nearest pixel of a boolean mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def with_short_side(size: Size, short: int | None) -> Size:
    return scaled(size, short / min(size)) if short else size


def middles(boxes: np.ndarray, size: Size) -> list[np.ndarray]:
    """For pixel `boxes` [N, 4], boolean masks of their middle parts, which are mostly object."""
    inset = 0.15 * np.tile(boxes[:, 2:] - boxes[:, :2], 2) * [1, 1, -1, -1]
    masks = np.zeros((len(boxes), *size), bool)
    for mask, (left, top, right, bottom) in zip(masks, (boxes + inset).astype(int), strict=True):
        mask[top : bottom + 1, left : right + 1] = True
    return list(masks)


def spread(length: int, count: int) -> list[int]:
    """Up to `count` indices below `length`: the middles of equal stretches."""
    count = min(count, length)
    return ((np.arange(count) + 0.5) * length / count).astype(int).tolist()


def hull(*boxes: Box | np.ndarray) -> Box:
    """The smallest box round these."""
    corners = np.array(boxes)
    left, top, right, bottom = map(round, [*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0)])
    return left, top, right, bottom
