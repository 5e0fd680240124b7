"""Speed, accuracy and memory, beside stock SAM 2.1-tiny."""

import statistics
import time

import numpy as np
from matplotlib.figure import Figure

from benchmarks import stock
from benchmarks.accuracy import PRESETS
from benchmarks.common import ROOT, Bench, Rows, seconds_a_frame, stage_seconds, table
from vos.config import build, compose
from vos.hardware import has_bf16, pick_device
from vos.pixels.geometry import resize
from vos.video.base import Selection

FRAMES = 400
EXCERPT = {"data.videos": ["bmx-trees", "breakdance", "horsejump-high"], "end": 24, "stride": 2}


@table
def speed(bench: Bench) -> Rows:
    """Slow motion lets SAM skip most frames, and fast limbs let it skip few."""
    clips = {name: bench.clip(name, FRAMES) for name in ("breakdance", "girl", "bear", "dog-agility")}
    yardstick = stock.seconds_a_frame(bench)
    rows: Rows = [{"Command": "Stock at 1024 px", **dict.fromkeys(clips, f"{FRAMES * yardstick:.0f} s")}]
    for name, settings in PRESETS.items():
        chosen = list(clips)[: 3 if settings["preset"] == "best" else None]  # the last would take minutes
        runs = {clip: bench.job(settings | {"input": clips[clip], "export": "overlay"})[1] for clip in chosen}
        cells = {clip: f"{run.seconds:.0f} s, {FRAMES * yardstick / run.seconds:.0f}x" for clip, run in runs.items()}
        rows.append({"Command": name, **cells, "Peak GB": max(run.peak_gb for run in runs.values())})
    return rows


@table
def start_up(bench: Bench) -> Rows:
    clip = bench.clip("bear", 10)
    bare = statistics.median(bench.command("-c", "import torch").seconds for _ in range(3))
    bench.fresh("cache/engines")
    first, *later = (bench.job({"input": clip, "export": "overlay"}) for _ in range(4))
    result, usage = sorted(later, key=lambda job: job[1].seconds)[1]
    spent = stage_seconds(result)
    rows = {
        "A bare `import torch`": bare,
        "The first run, which compiles": first[1].seconds,
        "A later run": usage.seconds,
        "Of which start-up and loading": usage.seconds - spent.total() + spent["load"],
    }
    return [
        {"Ten frames": name, "Seconds": seconds, "Imports of torch": seconds / bare} for name, seconds in rows.items()
    ]


@table
def frontier(bench: Bench) -> Rows:
    """Everything is given the true first mask. Also draws docs/frontier.png."""
    points, precisions = {}, ["32", "bf16"][: 1 + has_bf16(pick_device())]
    for precision in precisions:
        for side in (1024, 512):
            points[f"Stock at {side} px", precision] = _stock(bench, side, precision)
    for precision in ["auto", *precisions]:
        for name, settings in PRESETS.items():
            settings = bench.davis | EXCERPT | settings | {"seeder": "truth", "trainer.precision": precision}
            result = bench.infer(settings)
            points[name, precision] = result["J&F"], seconds_a_frame(result)
    yardstick = points["Stock at 1024 px", precisions[-1]][1]
    _plot({(name.strip("`"), kind): (yardstick / seconds, score) for (name, kind), (score, seconds) in points.items()})
    return [
        {
            "Tracker": name,
            "Precision": kind,
            "J&F": score,
            "ms a frame": round(1000 * seconds),
            "Speed": yardstick / seconds,
        }
        for (name, kind), (score, seconds) in points.items()
    ]


def _stock(bench: Bench, side: int, precision: str) -> tuple[float, float]:
    davis = build(compose("infer", bench.davis | EXCERPT).data)
    model, videos, seconds = stock.load(side, precision=precision), {}, []
    for video in davis.videos():
        video.selection, began = Selection(0, EXCERPT["end"], EXCERPT["stride"]), time.perf_counter()
        logits = list(stock.track(model, video.forwards(), davis.truth(video, 0).astype(np.float32)))
        seconds.append((time.perf_counter() - began) / len(video))
        videos[video.name] = davis.score(video, [resize(one, video.size) > 0 for one in logits].__getitem__)
    return davis.combine(videos)["J&F"], statistics.mean(seconds)


def _plot(points: dict[tuple[str, str], tuple[float, float]]) -> None:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axis = figure.subplots(
        subplot_kw={"xscale": "log", "xlabel": "Times the speed of stock at 1024 px", "ylabel": "J&F"}
    )
    lines: dict[str, list[tuple[float, float]]] = {}
    for (name, precision), point in points.items():
        ours = name.startswith("preset")
        lines.setdefault(f"{'vos' if ours else 'Stock'}, precision {precision}", []).append(point)
        axis.annotate(name.removeprefix("preset=").removeprefix("Stock at "), point, (4, 4), textcoords="offset points")
    for label, line in lines.items():
        axis.plot(*zip(*line, strict=True), marker="o", label=label)
    axis.xaxis.set_major_formatter("{x:g}")
    axis.margins(0.12)
    axis.legend()
    figure.savefig(ROOT / "docs/frontier.png", dpi=100)
