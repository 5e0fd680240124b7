"""A user's own videos or photos, with their masks."""

from collections import Counter
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from vos.datasets.base import Benchmark, Predicted, Scores, mean_scores
from vos.datasets.examples import Example, FrameExample, Split, hold_out
from vos.errors import VosError, require
from vos.files import listing, read_json
from vos.video.base import Video
from vos.video.images import images_in
from vos.video.inputs import find_videos
from vos.video.masks import VOID, object_ids
from vos.video.naming import match_frames

SOURCES = ("videos", "images", "frames", "jpegimages")
MASKS = ("masks", "annotations", "labels")
SPLITS = ("train", "val", "test")
TASKS = ("merged", "unsupervised")


class Folder(Benchmark):
    """A run folder serves too: its records say where its videos are.

    Where the masks hold several ids, or with the `task` unsupervised, each object is also scored by itself.
    """

    layout = (
        "videos/ or images/ (videos, folders of frames, or photos) and masks/ (<video>/<frame>.png, or <photo>.png)"
    )

    def __init__(
        self, root: str, task: str = "merged", split: str | None = None, fewest_to_hold_out: int = 0, **options: Any
    ) -> None:
        super().__init__(root, **options)
        self.split = split
        require(task in TASKS, f"data.task={task} is not known: choose from {', '.join(TASKS)}.")
        self.by_object, self.fewest_to_hold_out = task == "unsupervised", fewest_to_hold_out

    def _part(self, names: tuple[str, ...]) -> Path:
        found = (path for path in listing(self.root) if path.name.lower() in names and path.is_dir())
        return self.expect(next(found, self.root / names[0]))

    @property
    def _is_run(self) -> bool:
        return (self.root / "records").is_dir()

    def _is_flat(self, video: Video) -> bool:
        return not self._is_run and video.path == self._part(SOURCES)

    def all_videos(self) -> list[Video]:
        return self._every_video() if self.split is None else self._listed(str(self.split))

    def _list(self, split: str) -> Path | None:
        return next((path for path in listing(self.root) if path.name.casefold() == f"{split}.txt".casefold()), None)

    def _listed(self, split: str) -> list[Video]:
        """The videos that `<split>.txt` names, one a line, with or without their folders and extensions."""
        if not (path := self._list(split)):
            raise VosError(f"{self.root} has no {split}.txt: list that split's videos in it, one a line.")
        videos, chosen = {video.name: video for video in self._every_video()}, {}
        for line in filter(None, map(str.strip, path.read_text("utf-8-sig").splitlines())):
            entry = PureWindowsPath(line)  # it takes either separator
            name = entry.name if entry.name in videos else entry.stem
            require(name in videos, f"{path} names {line}, which is not a video of {self.root}: mend the list.")
            chosen[name] = videos[name]
        require(chosen, f"{path} is empty: list a video on each line.")
        return list(chosen.values())

    def _every_video(self) -> list[Video]:
        if not self._is_run:
            return find_videos(self._part(SOURCES))
        videos = []
        for folder in listing(self._part(MASKS)):
            source = read_json(self.expect(self.root / "records" / f"{folder.name}.json")).get("source")
            require(source, f"{self.root} does not say where {folder.name} is: run its command again.")
            videos.append(find_videos(Path(source))[0])
            videos[-1].name = folder.name
        return videos

    def mask_files(self, video: Video) -> dict[str, Path]:
        masks = self._part(MASKS)
        folder = masks if self._is_flat(video) else self.expect(masks / video.name)
        return {video.name_of(number): path for number, path in match_frames(images_in(folder), video).items()}

    def score(self, video: Video, predicted: Predicted) -> Scores:
        """`F-measure` pools the video's pixels, as benchmarks of change detection do."""
        counts, true_ids, found_ids = np.zeros(3), set[int](), set[int]()

        def counted(index: int) -> np.ndarray:
            labels, truth = predicted(index), self.truth(video, index)
            found, true = (labels > 0) & (truth != VOID), (truth > 0) & (truth != VOID)
            counts[:] += [np.count_nonzero(mask) for mask in (found & true, found, true)]
            true_ids.update(set(object_ids(truth)) - {VOID})
            found_ids.update(object_ids(labels))
            return labels

        scores = super().score(video, counted)
        scores["F-measure"] = float(200 * counts[0] / counts[1:].sum()) if counts.any() else 100.0
        if not true_ids or not (self.by_object or len(true_ids) > 1):
            return scores
        objects = self.matched(video, predicted)
        means, spare = mean_scores(list(objects.values())), float(max(len(found_ids) - len(true_ids), 0))
        extra = {"objects": objects, "spare ids": spare}
        return scores | (means if self.by_object else {"object J&F": means["J&F"]}) | extra

    def example(self, video: Video, index: int) -> Example:
        """A flat folder's pictures may be unrelated, so they count as photos."""
        example = super().example(video, index)
        return Example(example.image, example.mask) if self._is_flat(video) else example

    def split_for_training(self) -> Split:
        """By the lists, where there are any. What `val.txt` or `test.txt` names is never trained on."""
        require(self.split is None, "data.split is for inference: training reads train.txt and val.txt by itself.")
        lists = {split: self._listed(split) for split in SPLITS if self._list(split)}
        times = Counter(video.name for videos in lists.values() for video in videos)
        twice = [name for name, count in times.items() if count > 1]
        require(not twice, f"{', '.join(twice)} is in two of the lists in {self.root}: keep each video in one.")
        wanted = {video.name for video in lists["train"]} if "train" in lists else None
        videos = [one for one in self.videos() if (one.name in wanted if wanted else one.name not in times)]
        groups = self.examples_by_video(videos)
        examples = [example for group in groups for example in group]
        if "val" in lists:
            held = [example for group in self.examples_by_video(lists["val"]) for example in group]
            require(examples and held, f"{self.root} needs masks both to train on and in the videos of val.txt.")
            return Split(examples, held, f"{self.root}, split by its lists")
        photos = examples and not isinstance(examples[0], FrameExample)
        if 0 < len(examples if photos else groups) < self.fewest_to_hold_out:
            return Split(examples, examples, f"{self.root}, which is too small to hold any out")
        return hold_out(groups, str(self.root))
