"""What the benchmarks share."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from vos.cli import infer
from vos.config import compose
from vos.files import read_json
from vos.video.folder import FrameFolder
from vos.video.geometry import Size, resize

ROOT = Path(__file__).parent.parent
Rows = list[dict[str, Any]]
TABLES: dict[str, Callable[["Bench"], Rows]] = {}


def table(measure: Callable[["Bench"], Rows]) -> Callable[["Bench"], Rows]:
    TABLES[measure.__name__] = measure
    return measure


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_gb: float


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    @property
    def davis(self) -> dict[str, Any]:
        return {"data": "davis2016", "data.root": self.data / "DAVIS"}

    def fresh(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def infer(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Run `vos infer` in this process. Returns its metrics.json, with its summary.json's videos as `summary`."""
        output = self.fresh("run")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            infer.main(compose("infer", {"export": "masks", "output": output, **settings}), output)
        metrics = read_json(output / "metrics.json") if (output / "metrics.json").exists() else {}
        return metrics | {"summary": read_json(output / "summary.json")["videos"]}

    def command(self, *words: object, threads: int | None = None) -> Usage:
        """Run Python with these arguments in a new process."""
        environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        began = time.perf_counter()
        with (self.work / "command.log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, *map(str, words)], cwd=ROOT, env=environment, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{words} failed:\n{(self.work / 'command.log').read_text()}")
        return Usage(time.perf_counter() - began, usage.ru_maxrss / 2**20)

    def clip(self, name: str, frames: int, size: Size = (480, 854)) -> Path:
        """A DAVIS video played forwards and backwards until it has `frames` frames, as H.264."""
        path = self.work / "clips" / f"{name}-{frames}-{size[0]}.mp4"
        if not path.exists():
            pictures = list(FrameFolder(self.data / "DAVIS/JPEGImages/480p" / name).forwards())
            encode(path, islice(cycle(pictures + pictures[-2:0:-1]), frames), size)
        return path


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


def seconds_a_frame(result: dict[str, Any], *stages: str) -> float:
    """The time of these stages; by default of the whole job, without loading models or scoring."""
    videos = result["summary"].values()
    seconds = (
        spent
        for video in videos
        for stage, spent in video["seconds"].items()
        if (stage in stages if stages else stage not in {"load", "score"})
    )
    return sum(seconds) / sum(video["frames"] for video in videos)
