"""Each frame's scores, and where a video's loss comes from."""

from pathlib import Path
from typing import Any

import numpy as np

from vos.datasets.base import Benchmark
from vos.metrics.frames import region_and_contour
from vos.runs.frames import frame_file
from vos.runs.record import Record
from vos.video.base import Video
from vos.video.images import open_image
from vos.video.masks import VOID


def score_frames(output: Path, video: Video, benchmark: Benchmark) -> list[dict[str, Any]]:
    """J and F in percent for each frame with a true mask, whatever the protocol, with all the objects as one."""
    rows = []
    for index in benchmark.annotated(video):
        found, truth = np.asarray(open_image(frame_file(output, "masks", video, index))), benchmark.truth(video, index)
        region, contour = region_and_contour((found > 0) & (truth != VOID), (truth > 0) & (truth != VOID))
        rows.append({"frame": video.number(index), "J": round(100 * region, 2), "F": round(100 * contour, 2)})
    return rows


def losses(record: Record) -> dict[str, float]:
    """The J that is missing from 100: what the seeds already lacked, and what was lost away from them."""
    if not (record.frame_scores and record.seeds):
        return {}
    frames, scores = np.array([[row["frame"], row["J"]] for row in record.frame_scores]).T
    at_seeds = np.mean([scores[np.abs(frames - seed["frame"]).argmin()] for seed in record.seeds])
    lost = 100 - float(scores.mean())
    finding = min(100 - float(at_seeds), lost)
    return {"lost_in_finding": round(finding, 2), "lost_in_following": round(lost - finding, 2)}
