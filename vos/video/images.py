"""Still images as a viewer shows them."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vos.errors import VosError, first_line
from vos.files import listing
from vos.video.base import require_size

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm"}


def images_in(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]


def open_image(path: Path) -> Image.Image:
    """The decoded image, turned upright by its EXIF tag."""
    try:
        with Image.open(path) as image:
            require_size(path, image.height, image.width)
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise VosError(f"Cannot read the image {path} ({first_line(error)}): replace or remove it.") from error


def read_image(path: Path) -> np.ndarray:
    """uint8 RGB [H, W, 3], whatever the file's mode."""
    image = open_image(path)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
