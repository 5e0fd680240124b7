"""`logger=wandb`: one W&B run for each job, grouped by sweep."""

import logging
import os
import secrets
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vos.datasets.base import Benchmark
from vos.errors import VosError, first_line
from vos.files import read_json, write_json
from vos.pixels.geometry import resize_labels, size_of
from vos.reporting.dashboard import Dashboard, Job
from vos.reporting.pictures import least_confident, pictures
from vos.reporting.tables import Rows, columns_of
from vos.runs.record import Record
from vos.video.base import Video
from vos.video.masks import VOID, object_ids

log = logging.getLogger(__name__)


@dataclass
class WandbDashboard(Dashboard):
    """`worst` videos get pictures and their overlay. `checkpoints` uploads the best one as an artifact."""

    project: str
    entity: str | None
    offline: bool
    worst: int
    checkpoints: bool

    @contextmanager
    def run(self, job: Job) -> Iterator[None]:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ["WANDB_DATA_DIR"] = str((job.output / "wandb" / "staging").resolve())
        import wandb

        self.wandb, self.output = wandb, job.output
        job.output.mkdir(parents=True, exist_ok=True)
        offline = self.offline or os.environ.get("WANDB_MODE") in {"offline", "dryrun"} or not logged_in()
        try:
            self.current = wandb.init(
                project=self.project,
                entity=self.entity,
                name=job.name,
                group=job.sweep,
                job_type=job.command,
                config=job.config,
                dir=job.output.resolve(),  # its service may be shared, and have another working directory
                id=_run_id(job),
                resume="allow",  # also offline, or syncing a resumed job would replace its earlier history
                mode="offline" if offline else None,
                settings=wandb.Settings(silent=offline, console="off"),
            )
        except wandb.Error as error:
            raise VosError(
                f"W&B did not start ({first_line(error)}): log in again, or add logger.offline=true."
            ) from error
        parts = sorted((job.output / "wandb").resolve().glob(f"offline-run-*-{self.current.id}*"))
        exit_code = 1
        try:
            yield
            exit_code = 0
        finally:
            self.current.finish(exit_code)
            if offline:
                log.info(f"W&B recorded offline. To upload: wandb login && wandb sync {shlex.join(map(str, parts))}")

    def lightning_loggers(self) -> list[Any]:
        from pytorch_lightning.loggers import WandbLogger

        return [WandbLogger(experiment=self.current, save_dir=self.output)]

    def log_metrics(self, metrics: dict[str, float]) -> None:
        self.current.log(metrics)

    def log_videos(
        self, videos: list[Video], records: dict[str, Record], rows: Rows, benchmark: Benchmark | None
    ) -> None:
        finished = [video for video in videos if records[video.name].finished]

        def goodness(video: Video) -> float:
            record = records[video.name]
            return record.scores["J&F"] if record.scores else record.confidence

        worst = sorted(finished, key=goodness)[: self.worst]
        seconds: dict[str, float] = {}
        for record in records.values():
            for stage, spent in record.seconds.items():
                seconds[f"seconds/{stage}"] = seconds.get(f"seconds/{stage}", 0) + spent
        shown = [self._shown(video, records[video.name], benchmark) for video in worst]
        entries = {"videos": self._table(rows), **seconds}
        if worst:
            room = max(self.wandb.Table.MAX_ROWS // len(worst), 1)
            numbers, curves = zip(*(_lowest(video, records[video.name], room) for video in worst), strict=True)
            entries["worst_videos"] = self._table(shown)
            entries["confidence"] = self.wandb.plot.line_series(
                list(numbers), list(curves), [video.name for video in worst], "Confidence", "frame"
            )
        self.current.log(entries)

    def log_checkpoint(self, path: Path) -> None:
        if self.checkpoints:
            self.current.log_artifact(str(path), name=f"model-{self.current.id}", type="model")

    def log_tables(self, tables: dict[str, Rows], plot: Path | None) -> None:
        entries = {name: self._table(rows) for name, rows in tables.items()}
        self.current.log(entries | ({"plot": self.wandb.Image(str(plot))} if plot else {}))

    def _table(self, rows: Rows) -> Any:
        columns = columns_of(rows)
        return self.wandb.Table(columns, [[row.get(key) for key in columns] for row in rows], allow_mixed_types=True)

    def _shown(self, video: Video, record: Record, benchmark: Benchmark | None) -> dict[str, Any]:
        """The seed, and the least confident frame that has a true mask if any has."""
        annotated = benchmark.annotated(video) if benchmark else []
        doubtful = min(annotated, key=record.confidences.__getitem__) if annotated else least_confident(record, 1)[0]
        row: dict[str, Any] = {"video": video.name}
        for name, index in (("seed", video.index_of(record.seeds[0]["frame"])), ("prediction", doubtful)):
            (picture,) = pictures(self.output, video, [index])
            layers = {name: picture.labels}
            if benchmark and index in annotated:
                truth = resize_labels(benchmark.truth(video, index), size_of(picture.frame))
                layers["truth"] = np.where(truth == VOID, np.uint8(0), truth)
            classes = {0: "background"} | {one: f"object {one}" for ids in layers.values() for one in object_ids(ids)}
            masks = {layer: {"mask_data": ids, "class_labels": classes} for layer, ids in layers.items()}
            row[name] = self.wandb.Image(picture.frame, masks=masks, caption=f"frame {video.stem(index)}")
        if (overlay := self.output / "overlays" / f"{video.name}.mp4").exists():
            row["overlay"] = self.wandb.Video(str(overlay), format="mp4")
        return row


def logged_in() -> bool:
    """To the server that W&B would use, without asking it, and without the prompt that W&B would show."""
    import wandb
    from wandb.sdk.lib.wbauth import read_netrc_auth

    settings = wandb.setup().settings  # with the server that `wandb login --host` chose
    return bool(settings.api_key or settings.identity_token_file or read_netrc_auth(host=settings.base_url))


def _lowest(video: Video, record: Record, count: int) -> tuple[list[int], list[float]]:
    """The numbers and confidences of up to `count` frames: the least confident of each stretch, so that dips show."""
    confidences = np.array(record.confidences)
    stretches = np.array_split(np.arange(len(confidences)), min(count, len(confidences)))
    indices = [int(stretch[confidences[stretch].argmin()]) for stretch in stretches]
    return list(map(video.number, indices)), confidences[indices].tolist()


def _run_id(job: Job) -> str:
    path = job.output / "wandb" / "run.json"
    earlier = read_json(path) if path.exists() else {}
    if job.identity is None or earlier.get("identity") != job.identity:
        earlier = {"id": secrets.token_hex(6), "identity": job.identity}
        write_json(path, earlier)
    return earlier["id"]
