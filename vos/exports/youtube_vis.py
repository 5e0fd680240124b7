"""YouTube-VIS's JSON: COCO's fields, with one annotation a track."""

from pathlib import Path
from typing import Any

from vos.exports.coco import header, shape_fields, track_fields
from vos.exports.frames import shared_frames
from vos.exports.objects import Categories, ObjectExport
from vos.files import write_json
from vos.video.base import Video

PLURALS = {"segmentation": "segmentations", "bbox": "bboxes", "area": "areas"}


class YouTubeVis(ObjectExport):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "youtube_vis" / f"{name}.json", output / "frames" / name]

    def write(self, output: Path, video: Video) -> None:
        extent = {"length": len(video), "height": video.full_size[0], "width": video.full_size[1]}
        categories, tracks = Categories(), dict[int, dict[str, Any]]()
        for index, sightings in enumerate(self.sightings(output, video)):
            for one in sightings:
                if one.track.id not in tracks:
                    fields = {"id": one.track.id, "video_id": 1} | track_fields(one, categories) | extent
                    tracks[one.track.id] = fields | {plural: [None] * len(video) for plural in PLURALS.values()}
                for key, value in shape_fields(one).items():
                    tracks[one.track.id][PLURALS[key]][index] = value
        videos = [{"id": 1, "file_names": shared_frames(output, video), **extent}]
        content = header(video, categories) | {"videos": videos, "annotations": [tracks[one] for one in sorted(tracks)]}
        write_json(self.paths(output, video.name)[0], content)
