"""The paper's SPS, and SPS as a seeder."""

import time

import numpy as np

from benchmarks import stock
from benchmarks.common import Bench, Rows, scores, seconds_a_frame, table
from vos.config import build, compose
from vos.datasets.voc import labelled_photos
from vos.hardware import Hardware, pick_device
from vos.pixels.geometry import iou
from vos.video.masks import read_mask

STAGES = "flow", "features", "proposals", "matching", "selection", "voting", "crf"


def _cost(bench: Bench, seconds: float, unit: str) -> str:
    return f"{seconds:.2f} s {unit} ({seconds / stock.seconds_a_frame(bench):.3f} stock frames)"


@table
def sps(bench: Bench) -> Rows:
    result, usage = bench.job(bench.davis | {"seeder.exemplars": bench.banks, "experiment": "sps"})
    rows = {
        "J, F": "{J:.1f}, {F:.1f}".format(**scores(result)),
        "Seconds a frame": seconds_a_frame(result),
        "By stage": ", ".join(f"{stage} {seconds_a_frame(result, stage):.2f}" for stage in STAGES),
        "Peak memory, GB": usage.peak_gb,
    }
    return [{"`experiment=sps`": name, "Result": value} for name, value in rows.items()]


@table
def sps_seeder(bench: Bench) -> Rows:
    result, usage = bench.job(bench.davis | {"seeder.exemplars": bench.banks, "seeder": "sps"})
    seeding = max(video["seconds"]["seed"] for video in result["summary"].values())
    rows = {
        "Mean J of the seed masks": _seed_scores(bench, result["summary"]),
        "J, F with the default tracker": "{J:.1f}, {F:.1f}".format(**scores(result)),
        "Seeding the slowest video": _cost(bench, seeding, "a video"),
        "Building a bank from VOC's dogs": _cost(bench, _bank_seconds(bench), "a photo"),
        "Peak memory, GB": usage.peak_gb,
    }
    return [{"`seeder=sps`": name, "Result": value} for name, value in rows.items()]


def _seed_scores(bench: Bench, summary: dict) -> float:
    """Each video's first seed, which a run writes as it is."""
    davis, overlaps = build(compose("infer", bench.davis).data), []
    for video in davis.videos():
        index = summary[video.name]["seed_frames"][0]
        seed = read_mask(bench.work / "run/masks" / video.name / f"{video.stem(index)}.png")
        overlaps.append(iou(seed > 0, davis.truth(video, index) > 0))
    return 100 * float(np.mean(overlaps))


def _bank_seconds(bench: Bench) -> float:
    builder, photos = build(compose("infer", {}).exemplars), labelled_photos(bench.data / "VOCdevkit")["dog"]
    builder.load(Hardware.on(pick_device()))
    builder.build("warm-up", photos[:2])
    began = time.perf_counter()
    builder.build("dog", photos)
    return (time.perf_counter() - began) / len(photos)


@table
def sps_steps(bench: Bench) -> Rows:
    settings = bench.davis | {"seeder.exemplars": bench.banks, "stride": 10, "experiment": "sps_steps"}
    return [
        {"`seeder.last_step=`": f"`{row['seeder.last_step']}`", "J": float(row["J"])} for row in bench.sweep(settings)
    ]
