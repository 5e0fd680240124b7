"""What users wait for: whole commands and Python calls, with start-up and the default export."""

import time
from collections import Counter
from itertools import islice, product
from pathlib import Path

from benchmarks.common import Bench, Rows, encode, seconds_a_frame, table
from vos.config import as_overrides
from vos.video.folder import FrameFolder

CALL = "import sys, vos; all(frame.mask.size for path in sys.argv[1:] for frame in vos.segment(path, cache=False))"
FULL_HD = 1080, 1920


def _short_clips(bench: Bench) -> Path:
    """Fifty ten-frame excerpts of videos that no setting was chosen on."""
    folder = bench.work / "clips/short"
    if not folder.exists():
        sources = bench.data / "DAVIS/JPEGImages/480p/bear", next(bench.data.glob("FBMS/*/marple8"))
        for video, start in product(map(FrameFolder, sources), range(0, 50, 2)):
            height, width = video.size
            encode(folder / f"{video.name}-{start}.mp4", islice(video.forwards(start), 10), (height & ~1, width & ~1))
    return folder


@table
def interfaces(bench: Bench) -> Rows:
    inputs = {
        "10 frames": bench.clip("bear", 10),
        "96 frames at 1080p": bench.clip("bear", 96, FULL_HD),
        "3,000 frames": bench.clip("bear", 3000),
        "50 clips of 10 frames": _short_clips(bench),
    }
    rows = []
    for name, path in inputs.items():
        result, usage = bench.job({"input": path, "export": "overlay"}, program=("-m", "benchmarks.watched"))
        spent = sum((Counter(video["seconds"]) for video in result["summary"].values()), Counter())
        parts = {"Networks": spent["networks"], "Flow": spent["carry"], "Decoding": spent["decode"]}
        parts |= {"Overlay": spent["export"], "Start-up": usage.seconds - spent.total() + spent["load"]}
        parts["The rest"] = usage.seconds - sum(parts.values())
        python = bench.command("-c", CALL, *(sorted(path.iterdir()) if path.is_dir() else [path]))
        shares = {part: f"{seconds / usage.seconds:.0%}" for part, seconds in parts.items()}
        rows.append({"Input": name, "Python, s": python.seconds, "Command, s": usage.seconds, **shares})
    return rows


@table
def features(bench: Bench) -> Rows:
    """The seconds of the stage that each feature takes."""
    rows: dict[str, dict[str, str]] = {}
    for label, frames, size in (("10 frames at 480p", 10, (480, 854)), ("48 frames at 1080p", 48, FULL_HD)):
        common = {"input": bench.clip("bear", frames, size), "cache": False}
        box = {"seeder": "prompt", "seeder.box": [round(side * size[0] / 480) for side in (110, 100, 530, 420)]}
        bench.infer(common | box | {"end": 1})
        mask = next(bench.work.glob("run/masks/*/*.png")).replace(bench.work / "mask.png")
        given, cheap = (
            {"seeder": "mask", "seeder.path": mask},
            {"tracker.size": 64, "tracker.interval": 8, "tracker.agreement": 0},
        )
        variants = {
            "seeder=keyframes": (cheap, ["seed"]),
            "seeder=sps": (cheap | {"seeder": "sps", "seeder.exemplars": bench.banks / "cow.npz"}, ["seed"]),
            "seeder=motion": (cheap | {"seeder": "motion"}, ["seed"]),
            "seeder=prompt": (cheap | box, ["seed"]),
            "tracker=memory": (given, ["track", "carry"]),
            "tracker=objectness": (given | {"tracker": "objectness"}, ["track"]),
        }
        seconds = {
            name: frames * seconds_a_frame(bench.infer(common | settings), *stages)
            for name, (settings, stages) in variants.items()
        }
        seconds["crf=true"] = frames * seconds_a_frame(bench.infer(common | given | {"crf": True}), "crf")
        seconds |= _export_seconds(bench, common | given)
        for name, spent in seconds.items():
            rows.setdefault(f"`{name}`", {})[f"{label}, s"] = f"{spent:.2f}"
    return [{"Feature": name, **cells} for name, cells in rows.items()]


def _export_seconds(bench: Bench, settings: dict) -> dict[str, float]:
    """Each is added to a finished run."""
    bench.infer(settings | {"export": "mattes"})
    seconds = {}
    for name in ("overlay", "cutout", "coco", "youtube_vis", "report"):
        began = time.perf_counter()
        bench.infer(settings | {"export": name, "cache": True}, fresh=False)
        seconds[f"export={name}"] = time.perf_counter() - began
    return seconds


@table
def commands(bench: Bench) -> Rows:
    """The others, each as a whole process."""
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
    rows = []
    for name, words in jobs.items():
        line = "-c", "from vos.cli import main; main()", *words, f"output={bench.fresh('run')}"
        rows.append({"Command": name, "Seconds": bench.command(*line, code=int("error" in name)).seconds})
    return rows
