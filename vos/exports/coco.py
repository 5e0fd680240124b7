"""COCO's instance JSON, with run-length masks."""

from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle

from vos.exports.frames import shared_frames
from vos.exports.objects import UNKNOWN, Categories, ObjectExport, Sighting
from vos.files import write_json
from vos.video.base import Video


def shape_fields(sighting: Sighting) -> dict[str, Any]:
    code = rle.encode(np.asfortranarray(sighting.mask))
    segmentation = {"size": code["size"], "counts": code["counts"].decode()}
    return {"segmentation": segmentation, "bbox": sighting.box, "area": int(rle.area(code))}


def track_fields(sighting: Sighting, categories: Categories) -> dict[str, Any]:
    return {
        "category_id": categories.position(sighting.track.category) + 1,
        "score": sighting.track.score,
        "iscrowd": 0,
    }


def header(video: Video, categories: Categories) -> dict[str, Any]:
    listed = [{"id": position, "name": name} for position, name in enumerate(categories or [UNKNOWN], 1)]
    return {"info": {"description": video.name}, "licenses": [], "categories": listed}


class Coco(ObjectExport):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "coco" / f"{name}.json", output / "frames" / name]

    def write(self, output: Path, video: Video) -> None:
        (height, width), categories = video.full_size, Categories()
        images = [
            {"id": index + 1, "file_name": name, "height": height, "width": width, "frame": video.number(index)}
            for index, name in enumerate(shared_frames(output, video))
        ]
        # Datumaro and CVAT keep only what is under `attributes`.
        found = (
            {"image_id": image, "track_id": one.track.id, "attributes": {"track_id": one.track.id}}
            | track_fields(one, categories)
            | shape_fields(one)
            for image, sightings in enumerate(self.sightings(output, video), 1)
            for one in sightings
        )
        annotations = [{"id": position, **fields} for position, fields in enumerate(found, 1)]
        content = header(video, categories) | {"images": images, "annotations": annotations}
        write_json(self.paths(output, video.name)[0], content)
