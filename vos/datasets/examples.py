"""Images with foreground masks, for training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vos.errors import require
from vos.files import content_digest, digest
from vos.video.base import Video
from vos.video.images import read_image
from vos.video.masks import VOID, read_mask

HELD_OUT = 0.1


@dataclass(frozen=True)
class MaskFile:
    path: Path

    def __call__(self) -> np.ndarray:
        return read_mask(self.path, VOID)

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Example:
    image: Path
    mask: Callable[[], np.ndarray]

    def picture(self) -> np.ndarray:
        return read_image(self.image)

    def identity(self) -> object:
        return content_digest([self.image]), self._mask_identity()

    def _mask_identity(self) -> str:
        return content_digest([self.mask.path]) if isinstance(self.mask, MaskFile) else repr(self.mask)

    def labels(self) -> np.ndarray:
        """uint8 [H, W] in which all objects are 1 and `VOID` is kept."""
        labels = self.mask()
        return np.where(labels == VOID, labels, np.minimum(labels, 1))

    def load(self) -> tuple[np.ndarray, np.ndarray]:
        """uint8 RGB [H, W, 3], and its `labels`."""
        image, labels = self.picture(), self.labels()
        require(
            image.shape[:2] == labels.shape,
            f"The mask {self.mask} is {labels.shape[1]}x{labels.shape[0]} but {self.image} is "
            f"{image.shape[1]}x{image.shape[0]}: redraw or remove the pair.",
        )
        return image, labels


@dataclass(frozen=True)
class FrameExample(Example):
    """A frame of a video, whose `image` only names it."""

    video: Video
    index: int

    def picture(self) -> np.ndarray:
        return next(self.video.read([self.index], full=True))

    def identity(self) -> object:
        return self.video.content, self.index, self._mask_identity()


@dataclass(frozen=True)
class Split:
    train: list[Example]
    validation: list[Example]
    description: str
    """Which years and splits were found."""

    def fingerprint(self) -> str:
        """Changes when an example's picture or mask does."""
        return digest([[example.identity() for example in part] for part in (self.train, self.validation)])


def hold_out(groups: list[list[Example]], source: str) -> Split:
    """Validate on the last tenth of the groups (videos), or of the examples if there is only one group."""
    if len(groups) == 1:
        groups = [[example] for example in groups[0]]
    require(len(groups) > 1, f"{source} has too few images with masks: training needs at least two.")
    cut = len(groups) - math.ceil(HELD_OUT * len(groups))
    train, validation = ([example for group in part for example in group] for part in (groups[:cut], groups[cut:]))
    return Split(train, validation, f"{source}, with the last tenth held out")
