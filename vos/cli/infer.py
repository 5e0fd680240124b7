"""`vos infer`: segment videos, and score them if they have true masks."""

import logging
from pathlib import Path

from omegaconf import DictConfig

from vos.cli.job import describe_job, make_trainer
from vos.cli.launch import prepare_process
from vos.cli.score import report_scores
from vos.config import build, build_segmenter, fingerprint, paths_in, plain, selection_of
from vos.datasets.base import Benchmark
from vos.errors import VosError, require
from vos.results import FAILED, INCOMPLETE, Record, RunFolder
from vos.video.base import Video

log = logging.getLogger(__name__)
LOW_CONFIDENCE = 0.4


def main(config: DictConfig, output: Path) -> float:
    """Returns the benchmark's main score or, without true masks, the mean confidence."""
    data = build(config.data)
    benchmark = data if isinstance(data, Benchmark) else None
    require(not (benchmark and config.input), "input= and data= both name videos: keep one of them.")
    videos = data.videos()
    for video in videos:
        video.selection = selection_of(config)
    if len(videos) == 1:
        _ = videos[0].full_size  # fail before the slow imports
    settings = fingerprint(config, "data", "seeder", "tracker", "seed", "start", "end", "stride")
    exports = list(build(config.export).values())
    folder = RunFolder(output, settings, exports, reuse=config.cache and not config.overwrite)
    folder.claim(videos, list(paths_in([plain(config.seeder), plain(config.tracker)])), config.overwrite)
    segmenter = build_segmenter(config)
    if len(videos) == 1:
        segmenter.check(videos[0])

    from vos.pipeline import Pipeline

    pipeline = Pipeline(segmenter, videos, folder, benchmark, config.trainer.precision, prepare_process)
    quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
    # Trackers learn while they predict, and the networks choose their own precision.
    trainer = make_trainer(config, output, **quiet, inference_mode=False, use_distributed_sampler=False, precision=32)
    (output / "records").mkdir(parents=True, exist_ok=True)
    (output / "metrics.json").unlink(missing_ok=True)  # it must not outlive the masks that it describes
    try:
        trainer.predict(pipeline, return_predictions=False)
    finally:
        if trainer.is_global_zero:
            describe_job(config, output)
            records = folder.write_summary()
    return _conclude(videos, records, benchmark, output) if trainer.is_global_zero else 0.0


def _conclude(videos: list[Video], records: dict[str, Record], benchmark: Benchmark | None, output: Path) -> float:
    require(all(video.name in records for video in videos), f"{output} lacks some videos: all nodes must share it.")
    ours = {video.name: records[video.name] for video in videos}
    faulty = {name: record for name, record in ours.items() if record.status in {FAILED, INCOMPLETE}}
    confidences = {name: record.summary()["confidence"] for name, record in ours.items()}
    for name, record in ours.items():
        if record.message and not (name in faulty and len(ours) == 1):
            log.warning(f"{name} {record.status}: {record.message}" if name in faulty else record.message)
        elif name not in faulty and confidences[name] < LOW_CONFIDENCE:
            log.warning(f"{name}: low confidence ({confidences[name]}); {record.seeds[0]['reason']}.")
    result = sum(confidences.values()) / len(ours)
    if benchmark and not faulty:
        result = report_scores(benchmark, {name: r.scores for name, r in records.items() if r.scores}, output)
    if any(record.finished for record in ours.values()):
        print(f"Results are in {output.resolve()}")
    if faulty:
        alone = next(iter(faulty.values())).message
        raise VosError(alone if len(ours) == 1 else f"{len(faulty)} of {len(ours)} videos did not finish: see above.")
    return result
