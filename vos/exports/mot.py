"""A MOTChallenge sequence. Its frames, ids and pixels count from 1."""

from pathlib import Path

from vos.exports.encoding import frame_gap
from vos.exports.frames import write_frames
from vos.exports.objects import UNKNOWN, Categories, ObjectExport
from vos.files import write_text
from vos.video.base import Video


class Mot(ObjectExport):
    def paths(self, output: Path, name: str) -> list[Path]:
        return [output / "mot" / name]

    def write(self, output: Path, video: Video) -> None:
        (folder,), categories = self.paths(output, video.name), Categories()
        write_frames(video, [folder / "img1" / f"{frame:06d}.jpg" for frame in range(1, len(video) + 1)])
        tracks, detections = [], []
        for frame, sightings in enumerate(self.sightings(output, video), 1):
            for one in sightings:
                left, top, width, height = one.box
                box = f"{left + 1},{top + 1},{width},{height}"
                tracks.append(f"{frame},{one.track.id},{box},1,{categories.position(one.track.category) + 1},1")
                detections.append(f"{frame},-1,{box},{one.track.score},-1,-1,-1")
        facts = {
            "name": video.name,
            "imDir": "img1",
            "frameRate": max(round(1 / frame_gap(video)), 1),
            "seqLength": len(video),
            "imWidth": video.full_size[1],
            "imHeight": video.full_size[0],
            "imExt": ".jpg",
        }
        for file, lines in {
            "gt/gt.txt": tracks,
            "gt/labels.txt": categories or [UNKNOWN],
            "det/det.txt": detections,
            "seqinfo.ini": ["[Sequence]", *(f"{key}={value}" for key, value in facts.items())],
        }.items():
            write_text(folder / file, "".join(" ".join(line.splitlines()) + "\n" for line in lines))
