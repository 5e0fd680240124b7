"""Scoring, sweeps and several processes."""

import contextlib
import io
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from hydra.experimental.callback import Callback

from benchmarks.common import Bench, Rows, median_seconds, table
from vos.cli import score
from vos.config import compose
from vos.files import read_json
from vos.video.masks import read_mask, write_mask

JOBS = 20


@table
def scoring(bench: Bench) -> Rows:
    """Both score the masks of one of our runs, with every core and without their imports."""
    peers = bench.work / "peers"
    if not peers.exists():  # apart, and without its OpenCV, which would replace ours
        packages = "vos-benchmark", "scikit-image", "lazy-loader"
        bench.command("-m", "pip", "install", "--quiet", "--no-deps", "--target", peers, *packages)
    sys.path.append(str(peers))
    from vos_benchmark.benchmark import benchmark

    bench.infer(
        bench.davis
        | {
            "seeder": "truth",
            "tracker.size": 128,
            "tracker.interval": 16,
            "tracker.agreement": 0,
            "tracker.refine": False,
        }
    )
    masks, truth = bench.work / "run/masks", bench.fresh("truth")
    for path in masks.glob("*/*.png"):  # it reads ids, and DAVIS 2016 stores 255
        name = path.relative_to(masks)
        write_mask(truth / name, read_mask(bench.data / "DAVIS/Annotations/480p" / name))
    config, found = compose("score", bench.davis | {"predictions": masks}), {}
    scorers = {
        "`vos score`": lambda: score.main(config, bench.fresh("scores")),
        "`vos-benchmark`": lambda: benchmark([str(truth)], [str(masks)], verbose=False)[0][0],
    }
    with contextlib.redirect_stdout(io.StringIO()):
        seconds = {name: median_seconds(lambda n=name: found.update({n: scorers[n]()}), 2) for name in scorers}
    return [{"Scorer": name, "J&F": f"{found[name]:.3f}", "Seconds": f"{seconds[name]:.2f}"} for name in scorers]


class Probe(Callback):
    """Prints the time and the resident megabytes after each job."""

    def on_job_end(self, **_: Any) -> None:
        print("probe", time.perf_counter(), int(Path("/proc/self/statm").read_text().split()[1]) / 256)


@table
def sweep_overhead(bench: Bench) -> Rows:
    output = bench.fresh("sweep")
    margins = ",".join(f"{0.1 + job / 100:.2f}" for job in range(JOBS))
    probe = f"+hydra.callbacks.probe._target_={__name__}.Probe"
    words = (
        f"input={bench.clip('bear', 10)}",
        f"tracker.margin={margins}",
        "preset=fast",
        "export=masks",
        f"output={output}",
    )
    printed = bench.command("infer.py", "-m", *words, probe).printed
    ends, megabytes = np.array([line.split()[1:] for line in printed.splitlines() if line.startswith("probe")], float).T
    stages = [
        next(iter(read_json(output / f"{job}/summary.json")["videos"].values()))["seconds"] for job in range(JOBS)
    ]
    work = [sum(spent for stage, spent in seconds.items() if stage != "load") for seconds in stages]
    overhead = np.diff(ends) - work[1:]
    rows = {
        "A job's overhead after the first": f"{np.median(overhead):.2f} s, at most {overhead.max():.2f} s",
        "Memory after jobs 2, 10 and 20": ", ".join(f"{megabytes[job - 1]:.0f} MB" for job in (2, 10, JOBS)),
    }
    return [{"Measure": name, "Result": value} for name, value in rows.items()]


@table
def processes(bench: Bench) -> Rows:
    """Three runs of each, in turn, because shared cores change their pace from minute to minute."""
    seconds, scores = {1: [], 2: []}, {}
    for count in [*seconds] * 3:
        result, usage = bench.job(bench.davis | {"trainer.accelerator": "cpu", "trainer.devices": count}, threads=1)
        seconds[count].append(usage.seconds)
        scores[count] = result["J&F"]
    return [
        {
            "Single-thread processes": count,
            "J&F": f"{scores[count]:.4f}",
            "Seconds": ", ".join(f"{run:.1f}" for run in runs),
            "Speed-up of the median": f"{statistics.median(seconds[1]) / statistics.median(runs):.2f}",
        }
        for count, runs in seconds.items()
    ]
