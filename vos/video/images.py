"""Image files as a viewer shows them. TIFF, WebP, PNG and AVIF files may hold several pages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from vos.errors import VosError, first_line, require
from vos.files import listing
from vos.video.base import TOO_LARGE, require_size
from vos.video.levels import Stretch, as_rgb
from vos.video.stream import open_stream
from vos.video.tones import srgb_of

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jfif"}
TIFF_SUFFIXES = {".tif", ".tiff"}
PAGED_SUFFIXES = {*TIFF_SUFFIXES, ".png", ".webp", ".avif"}
IMAGE_SUFFIXES = {*PAGED_SUFFIXES, *JPEG_SUFFIXES, ".bmp", ".ppm", ".pgm", ".exr"}
THUMBNAIL = 1  # the bit of a TIFF page's NewSubfileType


def images_in(folder: Path) -> list[Path]:
    """A link that leads nowhere counts, so that a missing frame is reported."""
    named = (path for path in listing(folder) if path.suffix.lower() in IMAGE_SUFFIXES)
    return [path for path in named if path.is_file() or not path.exists()]


@contextmanager
def opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    """The file, not yet decoded. What goes wrong with it inside the block becomes a `VosError`."""
    try:
        with Image.open(path) as image:
            require_size(path, image.height, image.width)
            yield image
    except Image.DecompressionBombError as error:
        raise VosError(f"{path} is {TOO_LARGE}") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, cv2.error) as error:
        raise VosError(f"Cannot read the image {path} ({first_line(error)}): replace or remove it.") from error


def open_image(path: Path) -> Image.Image:
    """The decoded image, turned upright by its EXIF tag."""
    with opened(path) as image:
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return image


def read_image(path: Path) -> np.ndarray:
    """uint8 RGB [H, W, 3], whatever the file's mode. Samples of over 8 bits get a stretch of their own."""
    (picture,) = read_pages(path, [0])
    return as_rgb(picture if picture.dtype == np.uint8 else Stretch.of([picture])(picture))


def pages_of(path: Path) -> list[int]:
    """The pages that are frames. Thumbnails, an animation's poster and a photo's extra pictures are not."""
    if path.suffix.lower() not in PAGED_SUFFIXES:
        return [0]
    if _is_beyond_pillow(path):
        return list(range(cv2.imcount(str(path))))
    with opened(path) as image:
        pages = range(bool(image.info.get("default_image")), getattr(image, "n_frames", 1))
        return [page for page in pages if not _is_thumbnail(image, page)] or [0]


def read_pages(path: Path, pages: Iterable[int]) -> Iterator[np.ndarray]:
    """These ascending pages, upright and in their own depth, as grey [H, W] or RGB [H, W, 3]."""
    if path.suffix.lower() == ".exr":
        yield _render(path)
    elif _is_beyond_pillow(path):
        yield from (_deep_page(path, page) for page in pages)
    else:
        with opened(path) as image:
            deep_colour = _has_deep_colour(image)
            for page in pages:
                yield _deep_page(path, page) if deep_colour else _page(image, page)


def is_plain(path: Path) -> bool:
    """Whether every program reads this file as we do: an 8-bit JPEG or PNG that is stored upright."""
    if path.suffix.lower() not in {*JPEG_SUFFIXES, ".png"}:
        return False
    with opened(path) as image:
        eight_bits = image.mode in {"RGB", "L"} and not _has_deep_colour(image)
        return eight_bits and image.getexif().get(ExifTags.Base.Orientation, 1) == 1


def _has_deep_colour(image: ImageFile.ImageFile) -> bool:
    """Pillow would keep only the high byte of each sample."""
    deep = image.format in {"PNG", "TIFF"} and any(";16" in str(tile.args) for tile in image.tile)
    return deep and image.mode.startswith("RGB")


def _page(image: Image.Image, page: int) -> np.ndarray:
    image.seek(page)
    image.load()
    ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image if image.mode.startswith(("I", "F")) or image.mode == "RGB" else image.convert("RGB"))


def _is_thumbnail(image: Image.Image, page: int) -> bool:
    if image.format != "TIFF":
        return False
    image.seek(page)
    return bool(image.getexif().get(ExifTags.Base.NewSubfileType, 0) & THUMBNAIL)


def _is_beyond_pillow(path: Path) -> bool:
    """Whether this is a TIFF of float colours or of doubles, which Pillow has no mode for."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    try:
        with opened(path):
            return False
    except VosError as error:
        return isinstance(error.__cause__, UnidentifiedImageError) and cv2.imcount(str(path)) > 0


def _deep_page(path: Path, page: int) -> np.ndarray:
    _, pictures = cv2.imreadmulti(str(path), page, 1, flags=cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    require(len(pictures), f"Cannot read the image {path}: replace or remove it.")
    require_size(path, *pictures[0].shape[:2])
    return pictures[0] if pictures[0].ndim == 2 else np.ascontiguousarray(pictures[0][..., 2::-1])


def _render(path: Path) -> np.ndarray:
    """An EXR file's linear light, as float sRGB."""
    with open_stream(path) as stream:
        frame = stream.first_frame()
    # PyAV makes no arrays of half floats, and the scaler would clip them at white.
    kind = f"f{frame.format.components[0].bits // 8}"
    planes = [np.frombuffer(plane, kind).reshape(frame.height, -1)[:, : frame.width] for plane in frame.planes]
    light = np.dstack([planes[2], *planes[:2]]) if frame.format.is_rgb else planes[0]
    return srgb_of(light.astype(np.float32))
