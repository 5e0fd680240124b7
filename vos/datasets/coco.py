"""COCO (Lin et al. 2014), with every instance as foreground and crowds as void."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from vos.datasets.examples import Example, Split, hold_out
from vos.errors import VosError, require
from vos.files import read_json
from vos.video.masks import VOID

LAYOUT = "annotations/instances_<split>.json and <split>/, as in train2017"


@dataclass(frozen=True)
class Outlines:
    height: int
    width: int
    objects: list[dict[str, Any]]
    crowds: list[dict[str, Any]]

    def __call__(self) -> np.ndarray:
        labels = np.zeros((self.height, self.width), np.uint8)
        for codes, value in ((self.crowds, VOID), (self.objects, 1)):
            if codes:
                labels[rle.decode(rle.merge(codes)) > 0] = value
        return labels

    def __str__(self) -> str:
        return "in the annotation file"


class Coco:
    def __init__(self, root: str) -> None:
        self.root = Path(str(root))

    def split_for_training(self) -> Split:
        files = {path.stem.removeprefix("instances_"): path for path in self.root.glob("annotations/instances_*.json")}
        found = sorted(name for name in files if (self.root / name).is_dir())
        require(found, f"{self.root} holds no COCO split: set data.root to the folder with {LAYOUT}.")
        # The newest of each: the years deal out the same photos differently.
        train, validation = ([name for name in found if name.startswith(kind)][-1:] for kind in ("train", "val"))
        if not (train and validation):
            name = (train or found)[-1]
            return hold_out([self._examples(name, files[name])], f"COCO {name}")
        held = self._examples(validation[0], files[validation[0]])
        photos = {example.image.name[-16:] for example in held}
        unseen = [
            example for example in self._examples(train[0], files[train[0]]) if example.image.name[-16:] not in photos
        ]
        return Split(unseen, held, f"COCO {train[0]}; validating on {validation[0]}")

    def _examples(self, split: str, path: Path) -> list[Example]:
        try:
            listed = read_json(path)
            annotations = defaultdict(list)
            for annotation in listed["annotations"]:
                annotations[annotation["image_id"]].append(annotation)
            return [
                Example(self.root / split / image["file_name"], _outlines(image, annotations[image["id"]]))
                for image in listed["images"]
                if image["id"] in annotations
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise VosError(f"{path} is not a COCO instance file ({error!r}): download it again.") from error


def _outlines(image: dict[str, Any], annotations: list[dict[str, Any]]) -> Outlines:
    """Run-length codes take far less memory than polygons, in every loader worker."""
    height, width = image["height"], image["width"]
    outlines = Outlines(height, width, [], [])
    for annotation in annotations:
        shape = annotation["segmentation"]
        if isinstance(shape, list):
            polygons = [polygon for polygon in shape if len(polygon) >= 6]
            codes = rle.frPyObjects(polygons, height, width) if polygons else []
        else:
            codes = [rle.frPyObjects(shape, height, width) if isinstance(shape["counts"], list) else shape]
        (outlines.crowds if annotation.get("iscrowd") else outlines.objects).extend(codes)
    return outlines
