"""What users wait for: whole commands and Python calls, with start-up and the default export."""

import statistics
from pathlib import Path

from benchmarks.common import Bench, Rows, stage_seconds, table
from vos.config import as_overrides

CALL = "import sys, vos; all(frame.mask.size for frame in vos.segment(sys.argv[1]))"
LIVE = """import av, sys, vos
camera = (frame.to_ndarray(format="rgb24") for frame in av.open(sys.argv[1]).decode(video=0))
all(frame.mask.size for frame in vos.segment(camera))"""


def _inputs(bench: Bench) -> dict[str, Path]:
    return {
        "10 frames": bench.clip("hike", 10),
        "96 frames at 1080p": bench.clip("hike", 96, (1080, 1920)),
        "600 frames": bench.clip("hike", 600),
    }


@table
def interfaces(bench: Bench) -> Rows:
    rows = []
    for name, path in _inputs(bench).items():
        result, usage = bench.job({"input": path, "export": "overlay"}, program=("-m", "benchmarks.watched"))
        spent = stage_seconds(result)
        parts = {"SAM, DETR": spent["networks"], "Carrying": spent["carry"], "Mending": spent["refine"]}
        parts |= {"Decoding": spent["decode"], "Overlay": spent["export"]}
        parts["Start-up"] = usage.seconds - spent.total() + spent["load"]
        parts["The rest"] = usage.seconds - sum(parts.values())
        python = bench.command("-c", CALL, path)
        shares = {part: f"{seconds / usage.seconds:.0%}" for part, seconds in parts.items()}
        rows.append({"Input": name, "Python, s": python.seconds, "Command, s": usage.seconds, **shares})
    return rows


@table
def features(bench: Bench) -> Rows:
    clip = bench.clip("hike", 96)
    jobs = {
        "`seeder.objects=all`": {"seeder.objects": "all"},
        "`seeder.category=person`": {"seeder.category": "person"},
        "`seeder=prompt`": {"seeder": "prompt", "seeder.box": [410, 140, 580, 432]},
        "The default": {},
    }
    seconds = {name: bench.job(settings | {"input": clip})[1].seconds for name, settings in jobs.items()}
    seconds["As a camera, through Python"] = bench.command("-c", LIVE, clip).seconds
    for name in ("overlay", "coco", "yolo", "report", "cutout"):
        words = "export", *as_overrides({"run": bench.work / "run", "export": name})
        seconds[f"`vos export export={name}`"] = bench.command("-c", "from vos.cli import main; main()", *words).seconds
    return [{"96 frames at 480p": name, "Seconds": spent} for name, spent in seconds.items()]


@table
def commands(bench: Bench) -> Rows:
    """The others, each as a whole process: the median of three runs."""
    voc, truth = bench.data / "VOCdevkit", bench.data / "DAVIS/Annotations/480p"
    training = {
        "experiment": "pascal_small",
        "data.root": voc,
        "trainer.max_steps": 20,
        "trainer.limit_val_batches": 20,
    }
    jobs = {
        "`vos infer --help`": ["infer", "--help"],
        "The error for a missing input": ["infer", "input=nothing.mp4"],
        "`vos score`, J and F of 599 masks": ["score", *as_overrides(bench.davis | {"predictions": truth})],
        "`vos exemplars`, VOC's dogs": ["exemplars", *as_overrides({"input": voc, "categories": ["dog"]})],
        "`vos train experiment=pascal_small`, 20 steps": ["train", *as_overrides(training)],
    }

    def seconds(name: str) -> float:
        line = "-c", "from vos.cli import main; main()", *jobs[name], f"output={bench.fresh('run')}"
        return bench.command(*line, code=int("error" in name)).seconds

    return [{"Command": name, "Seconds": statistics.median(map(seconds, [name] * 3))} for name in jobs]
