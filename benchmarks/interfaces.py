"""What users wait for: whole commands and Python calls, with start-up and the default export."""

import statistics
import time
from collections.abc import Iterator
from itertools import chain, islice, product
from pathlib import Path

from benchmarks.common import Bench, Rows, encode, stage_seconds, table
from vos.config import as_overrides, build_segmenter, compose
from vos.hardware import Hardware, pick_device
from vos.video.folder import FrameFolder
from vos.video.inputs import find_videos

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


def _inputs(bench: Bench) -> dict[str, Path]:
    return {
        "10 frames": bench.clip("bear", 10),
        "96 frames at 1080p": bench.clip("bear", 96, FULL_HD),
        "3,000 frames": bench.clip("bear", 3000),
        "50 clips of 10 frames": _short_clips(bench),
    }


@table
def interfaces(bench: Bench) -> Rows:
    rows = []
    for name, path in _inputs(bench).items():
        result, usage = bench.job({"input": path, "export": "overlay"}, program=("-m", "benchmarks.watched"))
        spent = stage_seconds(result)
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
    rows: dict[str, dict[str, float]] = {}
    for label, path in _inputs(bench).items():
        for name, seconds in chain(_seeder_seconds(bench, path), _later_seconds(bench, path)):
            rows.setdefault(f"`{name}`", {})[label] = seconds
    return [{"Feature": name, **cells} for name, cells in rows.items()]


def _seeder_seconds(bench: Bench, path: Path) -> Iterator[tuple[str, float]]:
    options = {
        "keyframes": {},
        "sps": {"seeder.exemplars": bench.banks / "cow.npz"},
        "motion": {},
        "prompt": {"seeder.box": [110, 100, 300, 280]},
    }
    videos, hardware = find_videos(path), Hardware.on(pick_device())
    for name, settings in options.items():
        segmenter = build_segmenter(compose("infer", {"seeder": name, **settings}))
        for video in videos:
            segmenter.check(video)
        segmenter.seeder.load(hardware)
        began = time.perf_counter()
        for video in videos:
            list(segmenter.seeder.seeds(video))
        yield f"seeder={name}", time.perf_counter() - began


def _later_seconds(bench: Bench, path: Path) -> Iterator[tuple[str, float]]:
    """The trackers and the CRF from the default seeds, then each export added to the finished run."""
    yield "tracker=objectness", stage_seconds(bench.infer({"input": path, "tracker": "objectness"}))["track"]
    job = {"input": path, "crf": True}
    spent = stage_seconds(bench.infer(job | {"export": "mattes"}))
    yield "tracker=memory", spent["track"] + spent["carry"]
    yield "crf=true", spent["crf"]
    for name in ("overlay", "cutout", "coco", "youtube_vis", "report"):
        began = time.perf_counter()
        bench.infer(job | {"export": name}, fresh=False)
        yield f"export={name}", time.perf_counter() - began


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
