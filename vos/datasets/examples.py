"""Images with foreground masks, for training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vos.errors import require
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

    def load(self) -> tuple[np.ndarray, np.ndarray]:
        """uint8 RGB [H, W, 3], and uint8 [H, W] in which all objects are 1 and `VOID` is kept."""
        image, labels = read_image(self.image), self.mask()
        require(
            image.shape[:2] == labels.shape,
            f"The mask {self.mask} is {labels.shape[1]}x{labels.shape[0]} but {self.image} is "
            f"{image.shape[1]}x{image.shape[0]}: redraw or remove the pair.",
        )
        return image, np.where(labels == VOID, labels, np.minimum(labels, 1))


@dataclass(frozen=True)
class Split:
    train: list[Example]
    validation: list[Example]
    description: str
    """Which years and splits were found."""


def hold_out(groups: list[list[Example]], source: str) -> Split:
    """Validate on the last tenth of the groups (videos), or of the examples if there is only one group."""
    if len(groups) == 1:
        groups = [[example] for example in groups[0]]
    require(len(groups) > 1, f"{source} has too few images with masks: training needs at least two.")
    cut = len(groups) - math.ceil(HELD_OUT * len(groups))
    train, validation = ([example for group in part for example in group] for part in (groups[:cut], groups[cut:]))
    return Split(train, validation, f"{source}, with the last tenth held out")
