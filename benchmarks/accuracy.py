"""Scores on DAVIS."""

from benchmarks.common import Bench, Rows, scores, seconds_a_frame, table


def compare(bench: Bench, common: dict, variants: dict[str, dict]) -> Rows:
    results = {name: bench.infer(bench.davis | common | settings) for name, settings in variants.items()}
    return [
        {"Setting": name, **scores(result), "ms a frame": round(1000 * seconds_a_frame(result))}
        for name, result in results.items()
    ]


@table
def objectness(bench: Bench) -> Rows:
    variants = {
        "`seeder=motion` (no annotation)": {"seeder": "motion"},
        "`seeder=truth`": {},
        "`seeder=truth tracker.dreams=0`": {"tracker.dreams": 0},
        "`seeder=truth tracker.online_steps=0`": {"tracker.online_steps": 0},
    }
    return compare(bench, {"tracker": "objectness", "seeder": "truth", "cache": False}, variants)


@table
def trunks(bench: Bench) -> Rows:
    variants = {f"`model={model}`": {"model": model} for model in ("sam", "dinov2", "wide_resnet50")}
    return compare(bench, {"tracker": "objectness", "seeder": "truth", "stride": 3}, variants)
