"""report.html: one page that needs no other file."""

import base64
import io
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np
from PIL import Image

from vos.datasets.base import Benchmark
from vos.exports.base import Export, stored
from vos.exports.encoding import PREVIEW, write_video
from vos.exports.overlay import draw
from vos.files import read_json, write_text
from vos.pixels.geometry import fit, resize, resize_labels, size_of
from vos.reporting.pictures import SIDE, least_confident, lowest, pictures
from vos.reporting.terminal import numbers_of
from vos.runs.faults import fault_of_one
from vos.runs.frame_scores import losses
from vos.runs.record import Record
from vos.video.base import Video
from vos.video.masks import VOID

WORTH_CHECKING = 4
MOST_SEEDS = MOST_CANDIDATES = 4
TRUTH_COLOUR, CANDIDATE_COLOUR = (255, 255, 255), (255, 170, 40)


class Report(Export):
    def paths(self, output: Path, name: str) -> list[Path]:
        return []

    def write(self, output: Path, video: Video) -> None:
        """The page covers the whole run, so `conclude` writes it."""

    def conclude(
        self, output: Path, videos: list[Video], records: dict[str, Any], benchmark: Benchmark | None = None
    ) -> None:
        templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
        metrics = read_json(output / "metrics.json") if (output / "metrics.json").exists() else {}
        sections = [_section(output, video, records[video.name], benchmark) for video in videos]
        page = templates.get_template("report.html").render(videos=sections, scores=numbers_of(metrics))
        write_text(output / "report.html", page)


def _section(output: Path, video: Video, record: Record, benchmark: Benchmark | None) -> dict[str, Any]:
    section = {"name": video.name, **record.summary(), "scores": numbers_of(record.scores or {}) | losses(record)}
    if not record.finished:
        return section
    try:
        return section | _illustrations(output, video, record, benchmark)
    except Exception as error:
        return section | {"message": fault_of_one(error)}


def _illustrations(output: Path, video: Video, record: Record, benchmark: Benchmark | None) -> dict[str, Any]:
    seeds = {video.index_of(seed["frame"]): seed for seed in record.seeds[:MOST_SEEDS]}
    scores = {video.index_of(row["frame"]): row["J"] for row in record.frame_scores}
    doubtful = least_confident(record, WORTH_CHECKING)
    worst = [list(scores)[position] for position in lowest(list(scores.values()), WORTH_CHECKING)]
    losers = sorted(record.candidates, key=lambda one: -one["score"])[:MOST_CANDIDATES]
    wanted = sorted({*seeds, *doubtful, *worst, *(video.index_of(one["frame"]) for one in losers)})
    drawn = {picture.index: draw(picture.frame, picture.labels) for picture in pictures(output, video, wanted)}
    for index in drawn.keys() & scores.keys():
        if benchmark:
            _outline(drawn[index], benchmark.truth(video, index))
    span = max(record.frames - 1, 1)

    def curve(percentages: Iterable[tuple[int, float]]) -> str:
        return " ".join(f"{100 * index / span:.2f},{100 - value:.1f}" for index, value in percentages)

    def figure(index: int) -> dict[str, Any]:
        return {"name": video.stem(index), "picture": _jpeg(drawn[index])}

    return {
        "overlay": _preview(output, video),
        "seeds": [seed | figure(index) for index, seed in seeds.items()],
        "doubtful": [figure(index) | {"confidence": record.confidences[index]} for index in doubtful],
        "worst": [figure(index) | {"J": scores[index]} for index in worst],
        "candidates": [
            one | {"picture": _jpeg(_boxed(drawn[video.index_of(one["frame"])], one["box"], video))} for one in losers
        ],
        "curve": curve((index, 100 * value) for index, value in enumerate(record.confidences)),
        "score_curve": curve(scores.items()),
        "marks": [100 * video.index_of(number) / span for number in record.cuts],
        "first": video.stem(0),
        "last": video.stem(len(video) - 1),
    }


def _outline(picture: np.ndarray, truth: np.ndarray) -> None:
    objects = resize_labels((truth > 0) & (truth != VOID), size_of(picture)).astype(np.uint8)
    cv2.drawContours(picture, cv2.findContours(objects, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, TRUTH_COLOUR, 1)


def _boxed(picture: np.ndarray, box: list[float], video: Video) -> np.ndarray:
    left, top, right, bottom = (round(side * len(picture) / video.full_size[0]) for side in box)
    return cv2.rectangle(picture.copy(), (left, top), (right, bottom), CANDIDATE_COLOUR, 3)


def _jpeg(picture: np.ndarray) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=80)
    return base64.b64encode(buffer.getvalue()).decode()


def _preview(output: Path, video: Video) -> str:
    size = fit(video.size, SIDE)
    pairs = zip(video.forwards(), stored(output / "masks", video), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "preview.mp4")
        write_video(path, video, (draw(resize(frame, size), resize_labels(ids, size)) for frame, ids in pairs), PREVIEW)
        return base64.b64encode(path.read_bytes()).decode()
