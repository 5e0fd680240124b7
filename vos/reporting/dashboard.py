"""Where a job's results go besides its output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vos.datasets.base import Benchmark
from vos.reporting.tables import Rows
from vos.runs.record import Record
from vos.video.base import Video


@dataclass(frozen=True)
class Job:
    command: str
    output: Path
    config: dict[str, Any]
    name: str
    sweep: str | None
    identity: str | None = None
    """Equal for a job and its resumption; None for one that starts afresh."""


class Dashboard:
    """This one is `logger=csv`: the local files are all that there is, and nothing is sent anywhere."""

    @contextmanager
    def run(self, job: Job) -> Iterator[None]:
        yield

    def lightning_loggers(self) -> list[Any]:
        return []

    def log_videos(
        self, videos: list[Video], records: dict[str, Record], rows: Rows, benchmark: Benchmark | None
    ) -> None:
        """A finished inference job."""

    def log_metrics(self, metrics: dict[str, float]) -> None:
        """A job's final figures."""

    def log_checkpoint(self, path: Path) -> None:
        """A training job's best checkpoint."""

    def log_tables(self, tables: dict[str, Rows], plot: Path | None) -> None:
        """A sweep's or a comparison's."""
