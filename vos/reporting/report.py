"""report.html: one page that needs no other file."""

import base64
import io
import tempfile
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from vos.exports.base import Export, stored
from vos.exports.encoding import PREVIEW, write_video
from vos.exports.overlay import draw
from vos.files import read_json, write_text
from vos.pixels.geometry import fit, resize, resize_labels
from vos.reporting.pictures import SIDE, Picture, least_confident, pictures
from vos.reporting.terminal import numbers_of
from vos.runs.faults import fault_of_one
from vos.runs.record import Record
from vos.video.base import Video

WORTH_CHECKING = 4
MOST_SEEDS = 4


class Report(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return []

    def write(self, output: Path, video: Video) -> None:
        """The page covers the whole run, so `conclude` writes it."""

    def conclude(self, output: Path, videos: list[Video], records: dict[str, Any]) -> None:
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        metrics = read_json(output / "metrics.json") if (output / "metrics.json").exists() else {}
        sections = [_section(output, video, records[video.name]) for video in videos]
        page = templates.get_template("report.html").render(videos=sections, scores=numbers_of(metrics))
        write_text(output / "report.html", page)


def _section(output: Path, video: Video, record: Record) -> dict[str, Any]:
    section = {"name": video.name, **record.summary(), "scores": numbers_of(record.scores or {})}
    if not record.finished:
        return section
    try:
        return section | _illustrations(output, video, record)
    except Exception as error:
        return section | {"message": fault_of_one(error)}


def _illustrations(output: Path, video: Video, record: Record) -> dict[str, Any]:
    seeds = {video.index_of(seed["frame"]): seed for seed in record.seeds[:MOST_SEEDS]}
    doubtful = least_confident(record, WORTH_CHECKING)
    shown = {picture.index: _jpeg(picture) for picture in pictures(output, video, sorted({*seeds, *doubtful}))}
    span = max(record.frames - 1, 1)
    return {
        "overlay": _preview(output, video),
        "seeds": [seed | {"picture": shown[index]} for index, seed in seeds.items()],
        "doubtful": [
            {"name": video.stem(i), "confidence": record.confidences[i], "picture": shown[i]} for i in doubtful
        ],
        "curve": " ".join(
            f"{100 * i / span:.2f},{100 - 100 * value:.1f}" for i, value in enumerate(record.confidences)
        ),
        "marks": [100 * video.index_of(number) / span for number in record.cuts],
        "first": video.stem(0),
        "last": video.stem(len(video) - 1),
    }


def _jpeg(picture: Picture) -> str:
    buffer = io.BytesIO()
    Image.fromarray(draw(picture.frame, picture.labels)).save(buffer, "JPEG", quality=80)
    return base64.b64encode(buffer.getvalue()).decode()


def _preview(output: Path, video: Video) -> str:
    size = fit(video.size, SIDE)
    pairs = zip(video.forwards(), stored(output / "masks", video), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "preview.mp4")
        write_video(path, video, (draw(resize(frame, size), resize_labels(ids, size)) for frame, ids in pairs), PREVIEW)
        return base64.b64encode(path.read_bytes()).decode()
