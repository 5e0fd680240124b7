"""What a dataset is. A benchmark adds true masks and a protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from vos.datasets.examples import Example, FrameExample, MaskFile
from vos.errors import VosError, require
from vos.metrics.frames import region_and_contour, summarise
from vos.metrics.objects import Masks, matched_scores
from vos.pixels.geometry import resize_labels
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.inputs import find_videos
from vos.video.masks import VOID, object_ids, read_mask

Scores = dict[str, Any]
Predicted = Callable[[int], np.ndarray]
"""The predicted ids, uint8 [H, W], of the frame with this index."""


class Dataset(ABC):
    @abstractmethod
    def videos(self) -> list[Video]: ...


class Input(Dataset):
    """What `input=` names."""

    def __init__(self, path: str | None) -> None:
        require(path is not None, "There is no input: add input=clip.mp4, or data=davis2016 data.root=DAVIS.")
        self.path = Path(str(path))

    def videos(self) -> list[Video]:
        return find_videos(self.path)


class Benchmark(Dataset):
    """Unless a subclass says otherwise, the objects are merged into one and every annotated frame is scored."""

    layout: str
    """What `root` should hold, for error messages."""
    headline = "J&F"
    """The score that a sweep optimises."""
    withheld = False
    """Whether only its organisers can score it."""

    def __init__(
        self, root: str, videos: list[str] | str | None = None, categories: dict[str, str] | None = None
    ) -> None:
        self.root = Path(str(root))
        self.chosen = (
            None if videos is None else [str(name) for name in (videos if isinstance(videos, list) else [videos])]
        )
        self.categories = categories or {}
        self.expect(self.root)
        self._masks: dict[str, dict[str, Path]] = {}

    @abstractmethod
    def all_videos(self) -> list[Video]: ...

    @abstractmethod
    def mask_files(self, video: Video) -> dict[str, Path]:
        """The true masks, by the stem of their frame."""

    def read_truth(self, path: Path) -> np.ndarray:
        return read_mask(path, VOID)

    def expect(self, path: Path) -> Path:
        require(path.exists(), f"{path} does not exist: set data.root to the folder that holds {self.layout}.")
        return path

    def videos(self) -> list[Video]:
        videos = {video.name: video for video in self.all_videos()}
        require(videos, f"{self.root} holds no videos: set data.root to the folder that holds {self.layout}.")
        for name in self.chosen or []:
            require(name in videos, f"The dataset has no video {name}: choose from {', '.join(videos)}.")
        for name, video in videos.items():
            video.category = self.categories.get(name, video.category)
        return [video for name, video in videos.items() if not self.chosen or name in self.chosen]

    def annotated(self, video: Video) -> list[int]:
        """The indices of the frames that have a true mask."""
        files = self._files(video)
        return [index for index in range(len(video)) if video.stem(index) in files]

    def truth(self, video: Video, index: int) -> np.ndarray:
        """uint8 [H, W] ids at the frame's full size, with `VOID` where they are unknown."""
        return resize_labels(self.read_truth(self._files(video)[video.stem(index)]), video.full_size)

    def scored(self, video: Video) -> list[int]:
        """The indices of the frames that the protocol scores."""
        return self.annotated(video)

    def score(self, video: Video, predicted: Predicted) -> Scores:
        pairs = []
        for index in self.scored(video):
            truth = self.truth(video, index)
            known = truth != VOID
            pairs.append(region_and_contour((predicted(index) > 0) & known, (truth > 0) & known))
        return summarise(pairs)

    def matched(self, video: Video, predicted: Predicted, true_ids: list[int] | None = None) -> dict[str, Scores]:
        """Each true object's scores against the predicted id that fits it best."""

        def masks(index: int) -> tuple[Masks, Masks]:
            truth = self.truth(video, index)
            ours, true = (np.where(truth == VOID, np.uint8(0), labels) for labels in (predicted(index), truth))
            return {one: ours == one for one in object_ids(ours)}, {one: true == one for one in object_ids(true)}

        return matched_scores(map(masks, self.scored(video)), true_ids)

    def score_folder(self, video: Video, folder: Path) -> Scores:
        """Score the masks in `folder`/<video>/. A missing one is an error, not a zero."""
        require(self.scored(video), f"No frame of {video.name} in this run is scored: change start, end or stride.")
        colours: list[np.ndarray] = []

        def predicted(index: int) -> np.ndarray:
            path = folder / video.name / f"{video.stem(index)}.png"
            if not path.is_file():
                raise VosError(f"The mask {path} is missing: every scored frame needs one, empty if nothing was found.")
            labels, (height, width) = read_mask(path, colours=colours), video.full_size
            require(
                labels.shape == (height, width), f"The mask {path} is not {width}x{height}, as its frame is: resize it."
            )
            return labels

        return self.score(video, predicted)

    def combine(self, videos: dict[str, Scores]) -> Scores:
        """The dataset's scores from its videos'."""
        return mean_scores(list(videos.values()))

    def examples_by_video(self, videos: list[Video] | None = None) -> list[list[Example]]:
        """The annotated frames of these videos, or of all, for training."""
        videos = self.videos() if videos is None else videos
        groups = [[self.example(video, index) for index in self.annotated(video)] for video in videos]
        return [group for group in groups if group]

    def example(self, video: Video, index: int) -> Example:
        stem = video.stem(index)
        image = video.files[video.number(index)] if isinstance(video, FrameFolder) else Path(video.name, stem)
        return FrameExample(image, MaskFile(self._files(video)[stem]), video, index)

    def _files(self, video: Video) -> dict[str, Path]:
        if video.name not in self._masks:
            self._masks[video.name] = self.mask_files(video)
        return self._masks[video.name]


class Sparse(Benchmark):
    """A benchmark whose J skips the annotated frames that show no object, as published results on it do."""

    def scored(self, video: Video) -> list[int]:
        return [index for index in self.annotated(video) if self.truth(video, index).any()]


def scorer_in(data: object) -> Benchmark | None:
    return data if isinstance(data, Benchmark) and not data.withheld else None


def mean_scores(rows: list[Scores]) -> Scores:
    """The mean of each number, over the rows that have it."""
    keys = dict.fromkeys(key for row in rows for key, value in row.items() if isinstance(value, float))
    return {key: float(np.mean([row[key] for row in rows if key in row])) for key in keys}
