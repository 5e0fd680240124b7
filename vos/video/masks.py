"""Masks on disk. In memory a mask is uint8 [H, W]: 0 is background and objects are 1..N."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from vos.errors import require
from vos.files import atomic
from vos.video.images import open_image

MAX_OBJECTS = 64
VOID = 255
DEEP_WHITE = 65535
# Colours nearer than this, in their most different channel, are one colour blurred by compression.
COLOUR_TOLERANCE = 40
PLAIN_SHARE = 0.7  # of a mask, at least, is solid colour and not soft edge


def _palette() -> np.ndarray:
    """The PASCAL VOC colours, which DAVIS shares: an id's bits are dealt to red, green and blue from the top."""
    ids = np.arange(256)[:, None]
    return np.sum([((ids >> (3 * bit + np.arange(3))) & 1) << (7 - bit) for bit in range(3)], axis=0).astype(np.uint8)


PALETTE = _palette()


def write_mask(path: Path, labels: np.ndarray) -> None:
    image = Image.fromarray(labels)
    image.putpalette(PALETTE.tobytes())
    write_png(path, image)


def write_png(path: Path, image: Image.Image) -> None:
    with atomic(path) as partial:
        image.save(partial, "PNG", compress_level=1)


def object_ids(labels: np.ndarray) -> list[int]:
    """The ids that a mask holds, without the background."""
    highest = int(labels.max())
    if (labels - np.uint8(1)).min() == (highest - 1) % 256:  # at most one id, as is usual, needs no histogram
        return [highest] if highest else []
    counts = cv2.calcHist([labels], [0], None, [256], [0, 256]).ravel()
    return (np.flatnonzero(counts[1:]) + 1).tolist()


def read_mask(path: Path, void: int = 0, colours: list[np.ndarray] | None = None) -> np.ndarray:
    """The objects that a person would see in a mask file, however it is encoded.

    Stored ids (a palette, or counted greys) are kept, with index 255 among them becoming `void`. Otherwise each
    solid colour is an object. Pass one list as `colours` for several files to give a colour one id in all of them.
    """
    image = open_image(path)
    known = [] if colours is None else colours
    if (values := _exact_values(image)) is not None:
        present = _present(values)
        ids = present[present != VOID]
        if image.mode != "P" and len(ids) and ids.max() > MAX_OBJECTS:
            if _are_high_ids(values, ids, known):
                return _high_ids(values, ids, void, known, path)
        elif not len(present) or (_palette_holds_ids(image, values, present) if image.mode == "P" else len(ids)):
            return (np.where(values == VOID, void, values) if VOID in present else values).astype(np.uint8)
    return _painted_ids(image, known, path)


def _exact_values(image: Image.Image) -> np.ndarray | None:
    """The palette indices or greys [H, W] of an image that can hold ids."""
    if image.mode not in {"P", "L", "I", "I;16", "I;16B", "RGB"} or image.format == "JPEG":
        return None
    values = np.asarray(image)
    if image.mode == "RGB":
        return None if (values[..., 1:] != values[..., :1]).any() else np.ascontiguousarray(values[..., 0])
    return values


def _present(values: np.ndarray) -> np.ndarray:
    return np.array(object_ids(values) if values.dtype == np.uint8 else np.unique(values[values > 0]), dtype=int)


def _solid_share(values: np.ndarray, ids: np.ndarray) -> float:
    """The share of `ids` that fill a patch, as the shades along a soft edge do not."""
    flat = _flat(values if values.dtype == np.uint8 else values.astype(np.float64), 0)
    return float(np.isin(ids, _present(values * flat)).mean())


def _palette_holds_ids(image: Image.Image, values: np.ndarray, present: np.ndarray) -> bool:
    """An editor's optimised palette numbers shades, not objects."""
    palette, ids = np.zeros((256, 3), int), present[present != VOID]
    stored = np.reshape(image.getpalette() or [], (-1, 3))
    palette[: len(stored)] = stored
    standard = np.abs(palette[present] - PALETTE[present]).max() <= 1
    return bool(not palette[0].any() and (standard or (len(ids) and _solid_share(values, ids) == 1)))


def _are_high_ids(values: np.ndarray, ids: np.ndarray, known: list[np.ndarray]) -> bool:
    """Whether greys above `MAX_OBJECTS` are ids, and not paint that the eye tells apart, a soft edge or a photo."""
    crowded = any(
        np.diff([0, *sorted(greys)]).min() <= COLOUR_TOLERANCE
        for greys in (ids, {*ids, *(grey[0] for grey in known if len(grey) == 1 and grey[0] != VOID)})
    )
    if ids.max() == DEEP_WHITE or (not crowded and ids.max() < VOID):
        return False
    repeated = np.count_nonzero((values[:, 1:] == values[:, :-1]) & (values[:, 1:] > 0)) / np.count_nonzero(values)
    return bool(repeated >= PLAIN_SHARE) and _solid_share(values, ids) > 0.5


def _high_ids(values: np.ndarray, ids: np.ndarray, void: int, known: list[np.ndarray], path: Path) -> np.ndarray:
    """Ids are kept if they fit in a byte and no earlier file was numbered. Else they are numbered as they come."""
    if not known and ids.max() < VOID:
        known.extend(np.arange(1, VOID)[:, None])
    labels = {int(grey[0]): label for label, grey in enumerate(known, 1) if len(grey) == 1}
    for one in sorted(set(ids) - labels.keys()):
        known.append(np.array([one]))
        labels[one] = len(known)
    require(len(known) < VOID, f"{path} brings the ids to over {VOID - 1}: split the job.")
    present, places = np.unique(values, return_inverse=True)
    return np.array([(labels | {VOID: void}).get(one, 0) for one in present], np.uint8)[places]


def _flat(pixels: np.ndarray, tolerance: int) -> np.ndarray:
    spread = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return (spread if spread.ndim == 2 else spread.max(axis=2)) <= tolerance


def _painted_ids(image: Image.Image, known: list[np.ndarray], path: Path) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=np.float32)
        image = Image.fromarray((values * (255 / max(values.max(), 1))).astype(np.uint8))
    if image.mode in {"1", "L"} and not image.has_transparency_data:
        grey = np.asarray(image.convert("L"))
        if object_ids(grey) == [255] and not grey.all():  # the commonest kind needs no search for its colours
            nearest, solid = grey >> 7, np.array([[0], [255]])
            return _number(nearest, solid, _background(nearest, solid), known)
        pixels, opaque = grey[..., None], None
    else:
        rgba = np.asarray(image.convert("RGBA"))
        pixels, opaque = np.ascontiguousarray(rgba[..., :3]), None
        if rgba[..., 3].min() < rgba[..., 3].max() / 2:
            opaque = rgba[..., 3] > rgba[..., 3].max() / 2
    if opaque is not None:
        shades = np.unique(_pack(pixels[opaque]))
        if len(shades) > MAX_OBJECTS:  # a cut-out photo
            return opaque.astype(np.uint8)
        return _number(_nearest(pixels, solid := _solid_colours(pixels, opaque)), solid, None, known) * opaque
    solid = _solid_colours(pixels, np.ones(pixels.shape[:2], bool))
    require(len(solid) <= MAX_OBJECTS + 1, f"{path} has over {MAX_OBJECTS} colours: give a mask, not a photo.")
    nearest = _nearest(pixels, solid)
    plain = np.abs(pixels[::4, ::4] - solid[nearest[::4, ::4]]).max(axis=2) <= COLOUR_TOLERANCE / 4
    require(plain.mean() >= PLAIN_SHARE, f"{path} is not made of solid colours: give a mask, not a photo.")
    return _number(nearest, solid, _background(nearest, solid), known)


def _pack(pixels: np.ndarray) -> np.ndarray:
    return pixels.astype(np.int32) @ 256 ** np.arange(pixels.shape[-1], dtype=np.int32)


def _unpack(codes: np.ndarray, channels: int) -> np.ndarray:
    return (codes[:, None] >> 8 * np.arange(channels)) & 255


def _solid_colours(pixels: np.ndarray, where: np.ndarray) -> np.ndarray:
    """[K, C] colours that fill a patch, commonest first. Blends along edges and compression noise fill none."""
    channels = pixels.shape[2]
    flat = _flat(pixels, 2) & where
    codes, counts = np.unique(_pack(pixels[flat if flat.any() else where]), return_counts=True)
    left = _unpack(codes[np.argsort(-counts, kind="stable")], channels)
    solid = []
    while len(left):
        solid.append(left[0])
        left = left[np.abs(left - left[0]).max(axis=1) > COLOUR_TOLERANCE]
    if len(solid) == 1:  # the object is too thin to have an inside
        others = _unpack(np.unique(_pack(pixels[where])), channels)
        gaps = np.abs(others - solid[0]).max(axis=1)
        if gaps.max() > COLOUR_TOLERANCE:
            solid.append(others[gaps.argmax()])
    return np.array(solid)


def _nearest(pixels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """The position in `solid` of each pixel's nearest colour."""
    if pixels.shape[2] == 1:
        return np.abs(np.arange(256)[:, None] - solid[:, 0]).argmin(axis=1).astype(np.uint8)[pixels[..., 0]]
    codes, inverse = np.unique(_pack(pixels), return_inverse=True)
    nearest = np.square(_unpack(codes, 3)[:, None] - solid).sum(axis=2).argmin(axis=1)
    return nearest[inverse].reshape(pixels.shape[:2]).astype(np.uint8)


def _background(nearest: np.ndarray, solid: np.ndarray) -> int | None:
    """Black, unless another colour surrounds the picture or there is no black."""
    black = solid.max(axis=1) <= COLOUR_TOLERANCE
    if len(solid) == 1:
        return 0 if black[0] else None
    border = np.bincount(np.concatenate([nearest[0], nearest[-1], nearest[:, 0], nearest[:, -1]]))
    return int(black.argmax() if black.any() and border.max() < 0.95 * border.sum() else border.argmax())


def _number(nearest: np.ndarray, solid: np.ndarray, background: int | None, known: list[np.ndarray]) -> np.ndarray:
    """Turn positions in `solid` into ids, adding new colours to `known` in the order of the standard palette."""
    ids = np.zeros(256, np.uint8)
    for position in np.argsort(np.square(solid[:, None] - PALETTE[1:].astype(int)).sum(axis=2).argmin(axis=1)):
        if position != background:
            same = [np.abs(colour - solid[position]).max() <= COLOUR_TOLERANCE for colour in known]
            if not any(same):
                known.append(solid[position])
            require(len(known) < VOID, f"The masks hold over {VOID - 1} ids and colours: split the job.")
            ids[position] = same.index(True) + 1 if any(same) else len(known)
    return cv2.LUT(nearest, ids)
