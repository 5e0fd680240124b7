"""The video with its objects drawn on it."""

from pathlib import Path

import cv2
import numpy as np

from vos.exports.base import Export, stored
from vos.exports.encoding import write_video
from vos.threads import prefetched
from vos.video.base import Video
from vos.video.masks import PALETTE, object_ids


def draw(frame: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A copy of `frame` with each object tinted and outlined."""
    picture = frame.copy()
    for object_id in object_ids(labels):
        colour = np.minimum(2 * PALETTE[object_id].astype(int), 255).tolist()
        mask = (labels == object_id).view(np.uint8)
        left, top, width, height = cv2.boundingRect(mask)
        area = np.s_[top : top + height, left : left + width]
        tint = np.column_stack([0.65 * np.eye(3), 0.35 * np.array(colour)])
        cv2.copyTo(cv2.transform(picture[area], tint), mask[area], picture[area])
        outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        cv2.drawContours(picture, outlines, -1, colour, max(1, round(max(labels.shape) / 500)))
    return picture


class Overlay(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "overlays" / f"{name}.mp4"]

    def write(self, output: Path, video: Video) -> None:
        frames, masks = video.read(range(len(video)), full=True), stored(output / "masks", video)
        pictures = map(draw, prefetched(frames), prefetched(masks))
        write_video(self.paths(output, video.name)[0], video, pictures)
