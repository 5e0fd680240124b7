"""SPS as published, and as a seeder."""

import time

import numpy as np

from benchmarks import stock
from benchmarks.common import Bench, Rows, scores, seconds_a_frame, table
from vos.config import build, compose
from vos.datasets.voc import labelled_photos
from vos.hardware import Hardware, pick_device
from vos.video.geometry import iou
from vos.video.masks import read_mask

STAGES = "flow", "features", "proposals", "matching", "selection", "voting"


@table
def sps(bench: Bench) -> Rows:
    yardstick, common = stock.seconds_a_frame(bench), bench.davis | {"seeder.exemplars": bench.banks}

    def cost(seconds: float, unit: str) -> str:
        return f"{seconds:.2f} s {unit} ({seconds / yardstick:.3f} stock frames)"

    paper, paper_usage = bench.job(common | {"experiment": "sps"})
    stages = ", ".join(f"{stage} {seconds_a_frame(paper, stage):.3f}" for stage in STAGES)
    tracked, usage = bench.job(common | {"seeder": "sps"})
    seeding = max(video["seconds"]["seed"] for video in tracked["summary"].values())
    rows = {
        "`experiment=sps`: J, F": "{J:.1f}, {F:.1f}".format(**scores(paper)),
        "`experiment=sps`: time": cost(seconds_a_frame(paper), "a frame"),
        "`experiment=sps`: seconds a frame by stage": stages,
        "`seeder=sps`: mean J of the seed masks": _seed_scores(bench, tracked["summary"]),
        "`seeder=sps`, tracked: J, F": "{J:.1f}, {F:.1f}".format(**scores(tracked)),
        "`seeder=sps`: seeding the slowest video": cost(seeding, "a video"),
        "Building a bank from VOC's dogs": cost(_bank_seconds(bench), "a photo"),
        "Peak memory of the two runs, GB": max(paper_usage.peak_gb, usage.peak_gb),
    }
    return [{"Measure": name, "Result": value} for name, value in rows.items()]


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
    common = bench.davis | {"seeder.exemplars": bench.banks, "stride": 20}
    return [
        {"Recipe": f"`{recipe}`", "Setting": f"`{key}={row[key]}`", "J": float(row["J"])}
        for recipe, key in (("sps_steps", "seeder.last_step"), ("sps_context", "seeder.matcher.cues"))
        for row in bench.sweep(common | {"experiment": recipe})
    ]
