"""`vos score`: score masks that already exist."""

import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
from omegaconf import DictConfig

from vos.config import build, selection_of
from vos.datasets.base import Benchmark
from vos.errors import require, require_replaceable
from vos.files import read_json, write_json
from vos.reporting.summary import metrics_of
from vos.reporting.terminal import print_scores
from vos.video.base import longest_first

MOST_WORKERS = 32


def main(config: DictConfig, output: Path) -> float:
    folder = Path(str(config.predictions))
    require(folder.is_dir(), f"predictions={folder} is not a folder: name the one that holds <video>/<frame>.png.")
    benchmark = build(config.data)
    require(isinstance(benchmark, Benchmark), "Scoring needs true masks: add data=davis2016 data.root=DAVIS.")
    require(not benchmark.withheld, "This split's masks are not public: upload the run's submission.zip instead.")
    videos = benchmark.videos()
    for video in videos:
        video.selection = selection_of(config)
    if (folder / "masks").is_dir() and not (folder / videos[0].name).exists():
        folder /= "masks"  # a run folder
    workers = min(len(videos), os.cpu_count() or 1, MOST_WORKERS)
    with ProcessPoolExecutor(workers, initializer=cv2.setNumThreads, initargs=(0,)) as pool:
        queue = longest_first(videos)
        scores = pool.map(benchmark.score_folder, queue, [folder] * len(videos))
        found = dict(zip((video.name for video in queue), scores, strict=True))
    metrics = metrics_of(benchmark, {video.name: found[video.name] for video in videos})
    print_scores(metrics)
    path = output / "metrics.json"
    free = config.overwrite or not path.exists() or read_json(path) == metrics
    require_replaceable(free, config.overwrite, f"{path} holds other scores")
    write_json(path, metrics)
    print(f"Results are in {output.resolve()}")
    return metrics[benchmark.headline]
