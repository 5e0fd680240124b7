"""`vos infer`: segment videos, and score them if they have true masks."""

import copy
import logging
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from vos.cli.job import dashboard_for, describe_job, make_trainer
from vos.cli.ranks import is_first_rank, prepare_ranks, started_outside, watching_ranks
from vos.config import build, build_exports, build_segmenter, compose, picked, plain, selection_of
from vos.datasets.base import Benchmark, Dataset, scorer_in
from vos.errors import VosError, require
from vos.files import digest
from vos.fingerprints import paths_in, results_digest
from vos.reporting.dashboard import Dashboard
from vos.reporting.summary import conclude, rows_of, write_metrics, write_summary
from vos.reporting.terminal import numbers_of, print_scores
from vos.runs.folder import RunFolder, fitting_name
from vos.runs.record import DONE, Record
from vos.video.base import Video

if TYPE_CHECKING:
    from vos.runs.pipeline import Pipeline

log = logging.getLogger(__name__)
ALONE = {"devices": 1, "num_nodes": 1}
LOW_CONFIDENCE = 0.5
TAKERS = {"model": "tracker=objectness", "exemplars": "seeder=sps", "views": "ablation=tta"}


def main(config: DictConfig, output: Path) -> float:
    """Returns the benchmark's main score or, without true masks, the mean confidence."""
    data = build(config.data)
    benchmark, exports = scorer_in(data), build_exports(config.export)
    if isinstance(data, Benchmark):
        require(not config.input, "input= and data= both name videos: keep one of them.")
        exports |= {} if benchmark else build_exports(compose("infer", {"export": "submission"}).export)
    require(isinstance(data, Dataset), "This dataset holds photos, not videos: it serves train.py only.")
    _require_used(config)
    videos = data.videos()
    for video in videos:
        video.name, video.selection = fitting_name(video.name), selection_of(config)
    if len(videos) == 1:
        _ = videos[0].full_size  # fail before the slow imports
    start_method = prepare_ranks(plain(config.trainer.devices))
    typed, config = config, _fit_for_exports(config)
    segmenter = build_segmenter(config)
    if len(videos) == 1:
        segmenter.check(videos[0])
    folder = RunFolder(output, run_digest(typed), exports, config.cache, config.overwrite)
    folder.claim(videos, paths_in(picked(config, "seeder", "tracker")))

    from vos.runs.pipeline import Pipeline

    pipeline = Pipeline(segmenter, videos, folder, benchmark, config.trainer.precision)
    run = _runner(pipeline, config, output, start_method)
    if is_first_rank():
        (output / "records").mkdir(parents=True, exist_ok=True)
        (output / "metrics.json").unlink(missing_ok=True)  # it must not outlive the masks that it describes
        _describe(config, folder)  # so that the finished videos of a killed run can be fixed
    with dashboard_for("infer", config, output, folder.settings) as dashboard:
        try:
            run()
        finally:
            if is_first_rank():
                _describe(config, folder)
                records = folder.outcomes()
                if not folder.holds_only_others():
                    write_summary(output, records)
        return _conclude(videos, records, benchmark, folder, dashboard) if is_first_rank() else 0.0


def _fit_for_exports(config: DictConfig) -> DictConfig:
    """A cut-out shows every flaw of a mask. This is no part of the fingerprint, so finished masks still stand."""
    fitted = copy.deepcopy(config)
    if "cutout" in config.export and config.for_cutouts:
        OmegaConf.update(fitted, "preset", config.for_cutouts, force_add=True)
    return fitted


def _runner(pipeline: "Pipeline", config: DictConfig, output: Path, start_method: str) -> Callable[[], None]:
    """One plain process needs no Lightning, which takes seconds to import."""
    from vos.hardware import pick_device

    trainer = plain(config.trainer)
    if trainer == ALONE | {key: trainer[key] for key in ("accelerator", "precision")} and not started_outside():
        return partial(pipeline.run, pick_device(trainer["accelerator"]))

    from vos.runs.ranks import SharedPipeline

    quiet = {"logger": False, "enable_progress_bar": False, "enable_checkpointing": False}
    # Trackers learn while they predict, and the networks choose their own precision.
    ranks = make_trainer(
        config, output, start_method, **quiet, inference_mode=False, use_distributed_sampler=False, precision=32
    )
    return watching_ranks()(partial(ranks.predict, SharedPipeline(pipeline), return_predictions=False))


def _require_used(config: DictConfig) -> None:
    """Refuse settings that would do nothing. A sweep may hold them for some of its other jobs."""
    unresolved: Any = OmegaConf.to_container(config)
    used = set(re.findall(r"\$\{(\w+)", str([unresolved[key] for key in ("seeder", "tracker", "tta")])))
    if HydraConfig.initialized() and HydraConfig.get().mode == RunMode.RUN:
        for override in HydraConfig.get().overrides.task:
            key = re.split(r"[./=]", override)[0]
            if key in TAKERS:
                require(key in used, f"{override} would have no effect: drop it, or add {TAKERS[key]}.")


def run_digest(config: DictConfig) -> str:
    """A fingerprint of all the settings, files and weights that shape the masks."""
    from vos.hardware import pick_device

    shaping = picked(config, "data", "seeder", "tracker", "crf", "tta", "seed", "start", "end", "stride")
    return digest(results_digest(shaping), str(config.trainer.precision), pick_device(config.trainer.accelerator).type)


def _describe(config: DictConfig, folder: RunFolder) -> None:
    if not folder.holds_only_others():
        describe_job(config, folder.path)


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
    faulty = [record for record in ours.values() if record.faulty]
    for name, record in ours.items():
        if record.remarks and not (faulty and len(ours) == 1):
            log.warning(f"{name}: {record.remarks}")
        elif record.status == DONE and record.confidence < LOW_CONFIDENCE:
            log.warning(f"{name}: low confidence ({record.confidence:.2f}); {record.seeds[0]['reason']}.")
    result = sum(record.confidence for record in ours.values()) / len(ours)
    figures = {"confidence": result}
    if benchmark and not faulty:
        metrics = write_metrics(output, benchmark, records)
        print_scores(metrics)
        result, figures = metrics[benchmark.headline], figures | numbers_of(metrics)
    for wanted in folder.exports.values():
        conclude(wanted.export, output, videos, ours, benchmark)
    dashboard.log_metrics(figures)
    dashboard.log_videos(videos, ours, rows_of(records), benchmark)
    if any(record.finished for record in ours.values()):
        print(f"Results are in {output.resolve()}")
    if faulty:
        raise VosError(faulty[0].remarks if len(ours) == 1 else f"{len(faulty)} of {len(ours)} videos did not finish.")
    return result
