"""`vos infer`: segment videos, and score them if they have true masks."""

import logging
from pathlib import Path

from omegaconf import DictConfig

from vos.cli.job import dashboard_for, describe_job, make_trainer
from vos.cli.ranks import is_first_rank, prepare_ranks, watching_ranks
from vos.cli.score import report_scores
from vos.config import build, build_segmenter, fingerprint, paths_in, plain, selection_of
from vos.datasets.base import Benchmark, Dataset
from vos.errors import VosError, require
from vos.reporting.dashboard import Dashboard
from vos.reporting.tables import write_csv
from vos.reporting.terminal import numbers_of
from vos.runs.folder import DONE, FAILED, INCOMPLETE, Record, RunFolder
from vos.video.base import Video

log = logging.getLogger(__name__)
LOW_CONFIDENCE = 0.4


def main(config: DictConfig, output: Path) -> float:
    """Returns the benchmark's main score or, without true masks, the mean confidence."""
    data = build(config.data)
    benchmark = data if isinstance(data, Benchmark) else None
    require(not (benchmark and config.input), "input= and data= both name videos: keep one of them.")
    require(isinstance(data, Dataset), "This dataset holds photos, not videos: it serves train.py only.")
    used = not config.checkpoint or "checkpoint" in config.tracker
    require(used, "This tracker takes no checkpoint: add tracker=onavos or tracker=objectness.")
    videos = data.videos()
    for video in videos:
        video.selection = selection_of(config)
    if len(videos) == 1:
        _ = videos[0].full_size  # fail before the slow imports
    settings = fingerprint(config, "data", "seeder", "tracker", "crf", "tta", "seed", "start", "end", "stride")
    exports = list(build(config.export).values())
    folder = RunFolder(output, settings, exports, reuse=config.cache and not config.overwrite)
    folder.claim(videos, list(paths_in([plain(config.seeder), plain(config.tracker)])), config.overwrite)
    start_method = prepare_ranks(plain(config.trainer.devices))
    segmenter = build_segmenter(config)
    if len(videos) == 1:
        segmenter.check(videos[0])

    from vos.runs.pipeline import Pipeline

    pipeline = Pipeline(segmenter, videos, folder, benchmark, config.trainer.precision)
    quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
    # Trackers learn while they predict, and the networks choose their own precision.
    trainer = make_trainer(
        config, output, start_method, **quiet, inference_mode=False, use_distributed_sampler=False, precision=32
    )
    if is_first_rank():
        (output / "records").mkdir(parents=True, exist_ok=True)
        (output / "metrics.json").unlink(missing_ok=True)  # it must not outlive the masks that it describes
    with dashboard_for("infer", config, output, settings) as dashboard:
        try:
            with watching_ranks():
                trainer.predict(pipeline, return_predictions=False)
        finally:
            if is_first_rank():
                describe_job(config, output)
                records = folder.write_summary()
        return _conclude(videos, records, benchmark, folder, dashboard) if is_first_rank() else 0.0


def _conclude(
    videos: list[Video],
    records: dict[str, Record],
    benchmark: Benchmark | None,
    folder: RunFolder,
    dashboard: Dashboard,
) -> float:
    output = folder.path
    require(all(video.name in records for video in videos), f"{output} lacks some videos: all nodes must share it.")
    ours = {video.name: records[video.name] for video in videos}
    faulty = [record for record in ours.values() if record.status in {FAILED, INCOMPLETE}]
    for name, record in ours.items():
        if record.message and not (faulty and len(ours) == 1):
            log.warning(f"{name}: {record.message}")
        elif record.status == DONE and record.confidence < LOW_CONFIDENCE:
            log.warning(f"{name}: low confidence ({record.confidence:.2f}); {record.seeds[0]['reason']}.")
    result = sum(record.confidence for record in ours.values()) / len(ours)
    figures = {"confidence": result}
    if benchmark and not faulty:
        metrics = report_scores(benchmark, {name: one.scores for name, one in records.items() if one.scores}, output)
        result, figures = metrics[benchmark.headline], figures | numbers_of(metrics)
    rows = [{"video": name, **record.row()} for name, record in records.items()]
    write_csv(output / "videos.csv", rows)
    for export in folder.exports:
        export.conclude(output, videos, ours)
    dashboard.log_metrics(figures)
    dashboard.log_videos(videos, ours, rows, benchmark)
    if any(record.finished for record in ours.values()):
        print(f"Results are in {output.resolve()}")
    if faulty:
        raise VosError(faulty[0].message if len(ours) == 1 else f"{len(faulty)} of {len(ours)} videos did not finish.")
    return result
