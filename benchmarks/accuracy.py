"""Scores on DAVIS."""

from benchmarks.common import Bench, Rows, scores, table

PRESETS = {f"`preset={name}`": {"preset": name} for name in ("fast", "balanced", "best")}


def compare(bench: Bench, common: dict, variants: dict[str, dict]) -> Rows:
    results = {name: bench.infer(bench.davis | common | settings) for name, settings in variants.items()}
    return [{"Setting": name, **scores(result)} for name, result in results.items()]


@table
def presets(bench: Bench) -> Rows:
    return compare(bench, {}, PRESETS)


@table
def other_videos(bench: Bench) -> Rows:
    sets = {
        "SegTrack-v2 `girl`": {"data": "segtrack", "data.root": bench.data / "SegTrackv2"},
        "FBMS `marple8`": {"data": "fbms", "data.root": bench.data / "FBMS"},
        "YouTube-Objects aeroplane": {"data": "youtube_objects", "data.root": bench.data / "YouTubeObjects"},
    }
    return [{"Video": name, **scores(bench.infer(settings))} for name, settings in sets.items()]


@table
def objectness(bench: Bench) -> Rows:
    variants = {
        "`seeder=motion` (no annotation)": {"seeder": "motion"},
        "`seeder=truth`": {},
        "`seeder=truth tracker.dreams=0`": {"tracker.dreams": 0},
        "`seeder=truth tracker.dream_weight=1`": {"tracker.dream_weight": 1},
    }
    return compare(bench, {"tracker": "objectness", "seeder": "truth", "stride": 8}, variants)
