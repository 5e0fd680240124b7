"""Several datasets as one training set."""

from typing import Any

from vos.datasets.base import Benchmark
from vos.datasets.examples import Example, Split


class Mixture:
    """Every labelled photo of `photos` and frame of `videos`. One in `held_photos`, and one video in `held_videos`,
    is kept for validation."""

    def __init__(self, root: str, photos: list[Any], videos: Benchmark, held_photos: int, held_videos: int) -> None:
        self.root, self.photos, self.videos = root, photos, videos
        self.held_photos, self.held_videos = held_photos, held_videos

    def split_for_training(self) -> Split:
        splits = [dataset.split_for_training() for dataset in self.photos]
        photos = [[example] for split in splits for example in split.train + split.validation]
        videos = self.videos.examples_by_video()
        train: list[Example] = []
        validation: list[Example] = []
        for groups, every in ((photos, self.held_photos), (videos, self.held_videos)):
            for position, group in enumerate(groups, 1):
                (train if position % every else validation).extend(group)
        return Split(train, validation, f"{len(photos)} photos and {len(videos)} videos")
