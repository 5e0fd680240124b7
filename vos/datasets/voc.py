"""PASCAL VOC (Everingham et al. 2010), with the augmented masks of Hariharan et al. where they are present."""

from pathlib import Path, PurePosixPath

from vos.datasets.examples import Example, MaskFile, Split
from vos.errors import require
from vos.files import read_rows

LAYOUT = "VOC2007/ or VOC2012/, each with JPEGImages/, SegmentationClass/ and ImageSets/Segmentation/{train,val}.txt"


def years_in(root: Path) -> list[Path]:
    """The years' folders, whether `root` is VOCdevkit, its parent or one year."""
    candidates = [root, *sorted(root.glob("VOC20*")), *sorted(root.glob("VOCdevkit/VOC20*"))]
    return [folder for folder in candidates if (folder / "JPEGImages").is_dir() and (folder / "ImageSets").is_dir()]


def photo_id(stem: str) -> str:
    """VOC2012 repeats photos of VOC2007 under a prefix."""
    return stem.removeprefix("2007_")


def labelled_photos(root: Path, split: str = "trainval") -> dict[str, list[Path]]:
    """The photos of each category, from the image-level labels alone. Photos marked difficult are left out."""
    photos: dict[str, dict[str, Path]] = {}
    for year in years_in(root):
        for labels in sorted(year.glob(f"ImageSets/Main/*_{split}.txt")):
            found = photos.setdefault(labels.stem.removesuffix(f"_{split}"), {})
            for stem, *label in read_rows(labels):
                if label == ["1"]:
                    found.setdefault(photo_id(stem), year / "JPEGImages" / f"{stem}.jpg")
    return {category: list(found.values()) for category, found in photos.items() if found}


class Voc:
    def __init__(self, root: str, train_splits: list[str], validation_splits: list[str]) -> None:
        self.root, self.train_splits, self.validation_splits = Path(str(root)), train_splits, validation_splits

    def split_for_training(self) -> Split:
        validation, validation_names = self._gather(self.validation_splits)
        train, train_names = self._gather(self.train_splits)
        unseen = [example for photo, example in train.items() if photo not in validation]
        require(unseen and validation, f"{self.root} holds no VOC masks: set data.root to the folder with {LAYOUT}.")
        return Split(unseen, list(validation.values()), f"{train_names}; validating on {validation_names}")

    def _gather(self, splits: list[str]) -> tuple[dict[str, Example], str]:
        examples: dict[str, Example] = {}
        names = []
        for year in years_in(self.root):
            for split in splits:
                lists = [year / "ImageSets" / kind / f"{split}.txt" for kind in ("Segmentation", "SegmentationAug")]
                if found := next((path for path in [*lists, year / f"{split}.txt"] if path.is_file()), None):
                    names.append(f"{year.name} {split}")
                    masks = year / ("SegmentationClassAug" if split.endswith("_aug") else "SegmentationClass")
                    for row in read_rows(found):
                        stem = PurePosixPath(row[0]).stem
                        image, mask = year / "JPEGImages" / f"{stem}.jpg", masks / f"{stem}.png"
                        for path in (image, mask):
                            require(path.is_file(), f"{found} lists {path}, which does not exist: unpack VOC again.")
                        examples.setdefault(photo_id(stem), Example(image, MaskFile(mask)))
        return examples, ", ".join(names)
