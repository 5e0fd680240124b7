"""Scores on DAVIS."""

import numpy as np

from benchmarks import stock
from benchmarks.common import Bench, Rows, scores, table
from vos.config import build, compose
from vos.pixels.geometry import resize
from vos.video.base import Selection

PRESETS = {f"`preset={name}`": {"preset": name} for name in ("fast", "balanced", "best")}


def compare(bench: Bench, common: dict, variants: dict[str, dict]) -> Rows:
    results = {name: bench.infer(bench.davis | common | settings) for name, settings in variants.items()}
    return [{"Setting": name, **scores(result)} for name, result in results.items()]


@table
def presets(bench: Bench) -> Rows:
    variants = {"`tracker.interval=1`": {"tracker.interval": 1}, "`seeder.detector=null`": {"seeder.detector": None}}
    return compare(bench, {"cache": False}, PRESETS | variants)


@table
def given_the_first_mask(bench: Bench) -> Rows:
    return [*compare(bench, {"seeder": "truth", "stride": 3}, PRESETS), _stock(bench, 512)]


def _stock(bench: Bench, side: int) -> dict:
    davis, model, videos = build(compose("infer", bench.davis).data), stock.load(side), {}
    for video in davis.videos():
        video.selection = Selection(stride=3)
        logits = list(stock.track(model, video.forwards(), davis.truth(video, 0).astype(np.float32)))
        videos[video.name] = davis.score(video, [resize(one, video.size) > 0 for one in logits].__getitem__)
    return {"Setting": f"Stock SAM 2.1-tiny at {side} px", **scores(davis.combine(videos))}


@table
def other_videos(bench: Bench) -> Rows:
    fbms = {"data": "fbms", "data.root": bench.data / "FBMS"}
    sets = {
        "DAVIS `bear`": bench.davis | {"data.split": "train"},
        "SegTrack-v2 `girl`": {"data": "segtrack", "data.root": bench.data / "SegTrackv2"},
        "FBMS `marple8`": fbms,
        "The same with `seeder.objects=all`": fbms | {"seeder.objects": "all"},
        "YouTube-Objects aeroplane": {"data": "youtube_objects", "data.root": bench.data / "YouTubeObjects"},
    }
    return [{"Video": name, **scores(bench.infer(settings))} for name, settings in sets.items()]


@table
def objectness(bench: Bench) -> Rows:
    variants = {
        "`seeder=motion` (no annotation)": {"seeder": "motion"},
        "`seeder=truth`": {},
        "`seeder=truth tracker.dreams=0`": {"tracker.dreams": 0},
        "`seeder=truth tracker.online_steps=0`": {"tracker.online_steps": 0},
    }
    return compare(bench, {"tracker": "objectness", "seeder": "truth", "cache": False}, variants)
