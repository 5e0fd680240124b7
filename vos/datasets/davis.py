"""DAVIS (Perazzi et al. 2016; Pont-Tuset et al. 2017)."""

from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml

from vos.datasets.base import Benchmark, Predicted, Scores, mean_scores
from vos.datasets.examples import Split, hold_out
from vos.errors import VosError, first_line, require
from vos.files import read_rows
from vos.metrics.frames import region_and_contour, summarise
from vos.metrics.stability import Stability
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import images_in
from vos.video.masks import VOID, read_mask

MOST_PROPOSALS = 20


class Davis(Benchmark):
    layout = "JPEGImages/480p/<video>/, Annotations/480p/<video>/ and ImageSets/"
    annotations = "Annotations"
    year: str

    def __init__(self, root: str, split: str = "val", resolution: str = "480p", **options: Any) -> None:
        super().__init__(root, **options)
        self.split, self.resolution, self.withheld = split, resolution, split.startswith("test")

    def list_files(self) -> list[Path]:
        return [self.root / "ImageSets" / self.year / f"{self.split}.txt"]

    def all_videos(self) -> list[Video]:
        candidates = self.list_files()
        listed = self.expect(next((path for path in candidates if path.exists()), candidates[-1]))
        rows = read_rows(listed)
        require(rows, f"{listed} is empty: list a video on each line.")
        entries = (PurePosixPath(row[0].replace("\\", "/")) for row in rows)
        names = dict.fromkeys(entry.parent.name if entry.suffix else entry.name for entry in entries)
        frames = self.expect(self.root / "JPEGImages" / self.resolution)
        for name in names:
            require(
                (frames / name).is_dir(), f"The {self.split} list names {name}, which {frames} lacks: mend the list."
            )
        return [FrameFolder(frames / name, name) for name in names]

    def mask_files(self, video: Video) -> dict[str, Path]:
        folder = self.expect(self.root / self.annotations / self.resolution / video.name)
        return {path.stem: path for path in images_in(folder)}

    def inner_frames(self, video: Video, trimmed: int = 1) -> list[int]:
        """All but the `trimmed` first and last frames of the video. Each must have a true mask."""
        inner = [index for index in range(len(video)) if trimmed <= video.number(index) < video.count() - trimmed]
        if missing := set(inner) - set(self.annotated(video)):
            raise VosError(f"{video.name} has no true mask for {video.stem(min(missing))}: unpack DAVIS again.")
        return inner

    def scored(self, video: Video) -> list[int]:
        return self.inner_frames(video)

    def split_for_training(self) -> Split:
        """The `train` videos, some held out. Choosing a checkpoint by `val` would leak it into training."""
        groups = type(self)(str(self.root), "train", self.resolution, videos=self.chosen).examples_by_video()
        return hold_out(groups, f"DAVIS {self.year} train ({len(groups)} videos)")


class Davis2016(Davis):
    """One object a video. Reads the 2016 download, and the 2016 split inside the 2017 download."""

    year = "2016"

    def __init__(self, root: str, *arguments: Any, temporal: bool = True, **options: Any) -> None:
        super().__init__(root, *arguments, **options)
        self.temporal = temporal

    def list_files(self) -> list[Path]:
        return [*super().list_files(), self.root / "ImageSets" / self.resolution / f"{self.split}.txt"]

    def read_truth(self, path: Path) -> np.ndarray:
        return (read_mask(path, void=1) > 0).view(np.uint8)

    @cached_property
    def facts(self) -> dict[str, dict[str, Any]]:
        """Each video's attributes, and whether T is meaningful on it. Only the 2016 download has them."""
        path = self.root / "Annotations" / "db_info.yml"
        try:
            return (
                {entry["name"]: entry for entry in yaml.safe_load(path.read_bytes())["sequences"]}
                if path.exists()
                else {}
            )
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise VosError(f"Cannot read {path} ({first_line(error)}): unpack it again.") from error

    def score(self, video: Video, predicted: Predicted) -> Scores:
        if not (self.temporal and video.selection.stride == 1 and self.facts.get(video.name, {}).get("eval_t")):
            return super().score(video, predicted)
        stability = Stability()
        stability.add(self.truth(video, 0) > 0)  # as in the MATLAB toolkit, which the published scores come from

        def watched(index: int) -> np.ndarray:
            stability.add((labels := predicted(index)) > 0)
            return labels

        scores = super().score(video, watched)
        return scores | ({"T": 100 * float(np.mean(stability.values))} if stability.values else {})

    def combine(self, videos: dict[str, Scores]) -> Scores:
        having: dict[str, list[Scores]] = {}
        for name, scores in videos.items():
            for attribute in self.facts.get(name, {}).get("attributes") or []:
                having.setdefault(attribute, []).append({key: scores[key] for key in ("J&F", "J", "F")})
        return super().combine(videos) | {"attributes": {name: mean_scores(having[name]) for name in sorted(having)}}


class Davis2017(Davis):
    """Several objects a video. `task` is `semi-supervised` (matched by id) or `unsupervised` (matched by score)."""

    year = "2017"

    def __init__(self, root: str, *arguments: Any, task: str = "semi-supervised", **options: Any) -> None:
        super().__init__(root, *arguments, **options)
        tasks = "semi-supervised", "unsupervised"
        require(task in tasks, f"data.task={task} is not known: choose from {', '.join(tasks)}.")
        self.unsupervised = task == "unsupervised"
        if self.unsupervised and (self.root / "Annotations_unsupervised").is_dir():
            self.annotations = "Annotations_unsupervised"

    def scored(self, video: Video) -> list[int]:
        return self.inner_frames(video, 0 if self.unsupervised else 1)

    def score(self, video: Video, predicted: Predicted) -> Scores:
        first = self.read_truth(self._files(video)[video.name_of(0)])
        count = int(first[first != VOID].max())
        most = MOST_PROPOSALS if self.unsupervised else count

        def checked(index: int) -> np.ndarray:
            labels = predicted(index)
            require(
                labels.max() <= most,
                f"{video.name}/{video.stem(index)} has the id {labels.max()}, above {most}: check data.task.",
            )
            return labels

        true_ids = list(range(1, count + 1))
        if self.unsupervised:
            objects = self.matched(video, checked, true_ids)
        else:
            frames = ((checked(index), self.truth(video, index)) for index in self.scored(video))
            table = np.array(
                [[region_and_contour(ours == one, truth == one) for one in true_ids] for ours, truth in frames]
            )
            objects = {str(one): summarise(table[:, one - 1]) for one in true_ids}
        return mean_scores(list(objects.values())) | {"objects": objects}

    def combine(self, videos: dict[str, Scores]) -> Scores:
        return mean_scores([scores for video in videos.values() for scores in video["objects"].values()])
