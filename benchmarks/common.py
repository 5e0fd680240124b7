"""What the benchmarks share."""

import contextlib
import csv
import io
import os
import shutil
import statistics
import subprocess
import sys
import time
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from vos.cli import infer
from vos.config import as_overrides, build, compose
from vos.files import read_json
from vos.pixels.geometry import Size, resize
from vos.video.base import Video
from vos.video.folder import FrameFolder

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "demo/bunny.mp4"
# Linux charges a new process with its parent's peak memory, so a small parent stands between.
WATCHER = """import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)"""
Rows = list[dict[str, Any]]
TABLES: dict[str, Callable[["Bench"], Rows]] = {}


def table(measure: Callable[["Bench"], Rows]) -> Callable[["Bench"], Rows]:
    TABLES[measure.__name__] = measure
    return measure


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_gb: float
    printed: str


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    @property
    def davis(self) -> dict[str, Any]:
        return {"data": "davis2016", "data.root": self.data / "DAVIS", "data.temporal": False}

    def folder(self, root: Path) -> dict[str, Any]:
        return {"data": "folder", "data.root": root}

    @property
    def cases(self) -> Path:
        """The composed cases, each group in the `data=folder` layout."""
        if not (self.work / "cases").exists():
            self.command(self.data / "make_cases.py", self.work / "cases")
        return self.work / "cases"

    @property
    def training_sets(self) -> Path:
        """What `experiment=judge` reads."""
        if not (root := self.work / "sets").exists():
            self.command(self.data / "unpack_davis.py", root / "DAVIS")
            for name in ("VOCdevkit", "COCO"):
                (root / name).symlink_to(self.data / name)
        return root

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def infer(self, settings: dict[str, Any], fresh: bool = True) -> dict[str, Any]:
        """Run `vos infer` in this process. Returns its metrics.json, with its summary.json's videos as `summary`."""
        output = self.fresh("run") if fresh else self.work / "run"
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            infer.main(compose("infer", {"export": "masks", "output": output, **settings}), output)
        return _results(output)

    def command(self, *words: object, threads: int | None = None, code: int = 0) -> Usage:
        """Run Python with these arguments in a new process, which must exit with `code`."""
        environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        self.work.mkdir(parents=True, exist_ok=True)
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", WATCHER, sys.executable, *map(str, words)],
            cwd=ROOT,
            env=environment,
            capture_output=True,
            text=True,
        )
        if done.returncode != code:
            raise RuntimeError(f"{words} failed:\n{done.stdout}{done.stderr}")
        *lines, kilobytes = done.stdout.splitlines()
        return Usage(time.perf_counter() - began, int(kilobytes) / 2**20, "\n".join(lines))

    def job(
        self, settings: dict[str, Any], threads: int | None = None, program: tuple[str, ...] = ("infer.py",)
    ) -> tuple[dict[str, Any], Usage]:
        """As `infer`, but as a user's command in a new process, with nothing cached."""
        output = self.fresh("run")
        words = as_overrides({"export": "masks", "cache": False, "output": output, **settings})
        usage = self.command(*program, *words, threads=threads)
        return _results(output), usage

    def sweep(self, settings: dict[str, Any], *typed: str) -> Rows:
        """The table of a multirun."""
        output = self.fresh("sweep")
        self.command("infer.py", "-m", *as_overrides({"export": "masks", "output": output, **settings}), *typed)
        with (output / "sweep.csv").open() as file:
            return list(csv.DictReader(file))

    @property
    def banks(self) -> Path:
        """A bank for each category of DAVIS-dev, from VOC's image-level labels."""
        if not (self.work / "banks").exists():
            categories = sorted({video.category for video in self.videos()})
            words = as_overrides({"input": self.data / "VOCdevkit", "categories": categories})
            self.command("-c", "from vos.cli import run; run('exemplars')", *words, f"output={self.work / 'banks'}")
        return self.work / "banks"

    def videos(self) -> list[Video]:
        return build(compose("infer", self.davis).data).videos()

    def clip(self, name: str, frames: int, size: Size = (480, 854)) -> Path:
        """A DAVIS or SegTrack video played forwards and backwards until it has `frames` frames, as H.264."""
        path = self.work / "clips" / f"{name}-{frames}-{size[0]}.mp4"
        if not path.exists():
            roots = [root / "DAVIS/JPEGImages/480p" for root in (self.data, self.training_sets)]
            folders = (root / name for root in (*roots, self.data / "SegTrackv2/JPEGImages"))
            pictures = list(FrameFolder(next(folder for folder in folders if folder.is_dir())).forwards())
            encode(path, back_and_forth(pictures, frames), size)
        return path


def _results(output: Path) -> dict[str, Any]:
    metrics = read_json(output / "metrics.json") if (output / "metrics.json").exists() else {}
    return metrics | {"summary": read_json(output / "summary.json")["videos"]}


def back_and_forth(pictures: list[np.ndarray], count: int) -> Iterator[np.ndarray]:
    return islice(cycle(pictures + pictures[-2:0:-1]), count)


def encode(path: Path, pictures: Any, size: Size) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=24, options={"preset": "veryfast", "crf": "20", "g": "48"})
        stream.height, stream.width = size
        for picture in pictures:
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(resize(picture, size)), "rgb24"))
            )
        container.mux(stream.encode())


def scores(result: dict[str, Any]) -> dict[str, float]:
    return {key: result[key] for key in ("J&F", "J", "F")}


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    action()
    return statistics.median(timeit.repeat(action, number=1, repeat=repeats))


def stage_seconds(result: dict[str, Any]) -> Counter:
    """Each stage's time, over all the job's videos."""
    return sum((Counter(video["seconds"]) for video in result["summary"].values()), Counter())


def seconds_a_frame(result: dict[str, Any], *stages: str) -> float:
    """The time of these stages; by default of the whole job, without loading models or scoring."""
    spent, frames = stage_seconds(result), sum(video["frames"] for video in result["summary"].values())
    return sum(spent[stage] for stage in stages or spent.keys() - {"load", "score"}) / frames
