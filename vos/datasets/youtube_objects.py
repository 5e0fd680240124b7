"""YouTube-Objects (Prest et al. 2012), with the masks of Jain and Grauman (2014)."""

from pathlib import Path

import numpy as np

from vos.datasets.base import Scores, Sparse, mean_scores
from vos.errors import require
from vos.metrics.pooled import average_precision
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.images import images_in, read_image
from vos.video.naming import match_frames


class YouTubeObjects(Sparse):
    """Videos are named `<class>_<video>_<shot>`."""

    layout = (
        "youtube_masks/<class>/data/<video>/shots/<shot>/labels/, and frames in images/ beside it or in a parallel tree"
    )
    headline = "J"

    @property
    def masks(self) -> Path:
        return self.root / "youtube_masks" if (self.root / "youtube_masks").is_dir() else self.root

    def all_videos(self) -> list[Video]:
        videos: list[Video] = []
        for labels in sorted(self.masks.glob("*/data/*/shots/*/labels")):
            shot = labels.parent.relative_to(self.masks)
            trees = [self.masks, self.root, *sorted(self.root.iterdir())]
            places = (folder for tree in trees for folder in (tree / shot / "images", tree / shot))
            frames = next(
                (folder for folder in places if folder.is_dir() and images_in(folder)), labels.with_name("images")
            )
            videos.append(FrameFolder(self.expect(frames), "_".join(shot.parts[::2])))
            videos[-1].category = shot.parts[0]
        return videos

    def mask_files(self, video: Video) -> dict[str, Path]:
        category, number, shot = video.name.rsplit("_", 2)
        labels = images_in(self.masks / category / "data" / number / "shots" / shot / "labels")
        return {video.name_of(number): path for number, path in match_frames(labels, video).items()}

    def read_truth(self, path: Path) -> np.ndarray:
        return (read_image(path)[..., 0] > 127).astype(np.uint8)

    def score_folder(self, video: Video, folder: Path) -> Scores:
        """With soft maps in mattes/ beside `folder`, also the average precision of the annotated frames' pixels."""
        scores, mattes = super().score_folder(video, folder), folder.resolve().parent / "mattes" / video.name
        if not mattes.is_dir():
            return scores
        counts = np.zeros(512)
        for index in self.annotated(video):
            soft, truth = read_image(mattes / f"{video.stem(index)}.png")[..., 0], self.truth(video, index)
            require(soft.shape == truth.shape, f"The soft maps in {mattes} are not the frames' size: resize them.")
            counts += np.bincount((256 * truth.astype(int) + soft).ravel(), minlength=512)
        return scores | {"mAP": 100 * average_precision(counts[256:], counts[:256])}

    def combine(self, videos: dict[str, Scores]) -> Scores:
        by_class: dict[str, list[Scores]] = {}
        for name, scores in videos.items():
            by_class.setdefault(name.rsplit("_", 2)[0], []).append(scores)
        classes = {name: mean_scores(rows) for name, rows in by_class.items()}
        over_classes = mean_scores(list(classes.values()))
        soft = {"mAP": over_classes["mAP"]} if "mAP" in over_classes else {}
        return super().combine(videos) | soft | {"J_by_class": over_classes["J"], "classes": classes}
