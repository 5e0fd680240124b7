"""Masks as the JSON that annotation tools read: run-length codes and boxes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from vos.exports.base import Export, stored
from vos.files import write_json
from vos.video.base import Video
from vos.video.folder import FrameFolder
from vos.video.masks import object_ids


def _encoded(output: Path, video: Video) -> Iterator[dict[int, dict[str, Any]]]:
    """For each frame, each object's segmentation, box and area."""
    for labels in stored(output / "masks", video):
        codes = {one: rle.encode(np.asfortranarray(labels == one)) for one in object_ids(labels)}
        yield {
            one: {
                "segmentation": {"size": code["size"], "counts": code["counts"].decode()},
                "bbox": rle.toBbox(code).tolist(),
                "area": int(rle.area(code)),
            }
            for one, code in codes.items()
        }


def _file_names(video: Video) -> list[str]:
    if isinstance(video, FrameFolder):
        return [f"{video.name}/{video.files[number].name}" for number in video.numbers]
    return [f"{video.name}/{video.stem(index)}.jpg" for index in range(len(video))]


def _header(video: Video) -> dict[str, Any]:
    return {"info": {"description": video.name}, "categories": [{"id": 1, "name": "object"}]}


class CocoJson(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "coco" / f"{name}.json"]

    def write(self, output: Path, video: Video) -> None:
        height, width = video.full_size
        images = [
            {"id": position, "file_name": name, "height": height, "width": width, "frame": number}
            for position, (name, number) in enumerate(zip(_file_names(video), video.numbers, strict=True), 1)
        ]
        found = [
            {"image_id": position, "category_id": 1, "track_id": one, "iscrowd": 0, **fields}
            for position, objects in enumerate(_encoded(output, video), 1)
            for one, fields in objects.items()
        ]
        annotations = [{"id": position, **fields} for position, fields in enumerate(found, 1)]
        write_json(self.paths(output, video.name)[0], _header(video) | {"images": images, "annotations": annotations})


class YouTubeVisJson(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "youtube_vis" / f"{name}.json"]

    def write(self, output: Path, video: Video) -> None:
        frames, size = list(_encoded(output, video)), dict(zip(("height", "width"), video.full_size, strict=True))
        plurals = {"segmentation": "segmentations", "bbox": "bboxes", "area": "areas"}
        annotations = [
            {"id": one, "video_id": 1, "category_id": 1, "iscrowd": 0, "length": len(frames), **size}
            | {plural: [objects.get(one, {}).get(key) for objects in frames] for key, plural in plurals.items()}
            for one in sorted({one for objects in frames for one in objects})
        ]
        videos = [{"id": 1, "length": len(frames), "file_names": _file_names(video), **size}]
        write_json(self.paths(output, video.name)[0], _header(video) | {"videos": videos, "annotations": annotations})
