"""The files that cover a whole run."""

from pathlib import Path

from vos.datasets.base import Benchmark, Scores
from vos.exports.base import Export
from vos.files import write_json
from vos.reporting.report import Report
from vos.reporting.tables import Rows, write_csv
from vos.runs.frame_scores import losses
from vos.runs.record import Record
from vos.video.base import Video

FORMAT = 1


def rows_of(records: dict[str, Record]) -> Rows:
    return [{"video": name, **record.row(), **losses(record)} for name, record in records.items()]


def write_summary(output: Path, records: dict[str, Record]) -> None:
    videos = {name: record.summary() for name, record in records.items()}
    write_json(output / "summary.json", {"format": FORMAT, "videos": videos})
    write_csv(output / "videos.csv", rows_of(records))


def metrics_of(benchmark: Benchmark, videos: dict[str, Scores]) -> Scores:
    return benchmark.combine(videos) | {"videos": videos}


def write_metrics(output: Path, benchmark: Benchmark, records: dict[str, Record]) -> Scores:
    metrics = metrics_of(benchmark, {name: record.scores for name, record in records.items() if record.scores})
    write_json(output / "metrics.json", metrics)
    return metrics


def conclude(
    export: Export, output: Path, videos: list[Video], records: dict[str, Record], benchmark: Benchmark | None
) -> None:
    """Have `export` write what covers all these `videos`. The report alone also draws the true masks."""
    theirs = {video.name: records[video.name] for video in videos}
    if isinstance(export, Report):
        export.conclude(output, videos, theirs, benchmark)
    else:
        export.conclude(output, videos, theirs)
