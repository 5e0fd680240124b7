"""What many objects cost, at once and one after another."""

import resource
import time
from pathlib import Path

import numpy as np

import vos
from benchmarks.common import Bench, Rows, encode, seconds_a_frame, table
from tests.scenes import Studio
from vos.pixels.geometry import resize, resize_labels

SIZE, FRAMES, PART = (270, 480), 3000, 600
ALL = {"seeder.objects": "all"}


def _film(bench: Bench, name: str, places: list[list[tuple[int, int]]]) -> Path:
    """Small dogs on a road, at these (x, y) on each frame."""
    studio, path, small = Studio(bench.data), bench.work / f"clips/{name}.mp4", (40, 48)
    dog = resize(studio.dog[0], small), resize_labels(studio.dog[1], small)
    encode(path, (studio.shot(studio.road, *((dog, x, y) for x, y in spots))[0] for spots in places), SIZE)
    return path


@table
def many_objects(bench: Bench) -> Rows:
    rows = []
    for count in (1, 16):
        places = [[(15 + 105 * (one % 4) + now, 15 + 62 * (one // 4)) for one in range(count)] for now in range(60)]
        result, _ = bench.job(ALL | {"input": _film(bench, f"crowd{count}", places)})
        rows.append({"Objects in view": count, "ms a frame": round(1000 * seconds_a_frame(result))})
    return rows


@table
def long_video(bench: Bench) -> Rows:
    """A dog enters every 60 frames, and takes 130 to cross."""
    places = [
        [(4 * (now - start) - 48, 120 + start % 120) for start in range(0, now + 1, 60) if now - start < 132]
        for now in range(FRAMES)
    ]
    rows, began, found = [], time.perf_counter(), []
    for frame in vos.segment(_film(bench, "passing", places), ALL, preset="fast"):
        found.append(len(frame.objects))
        if len(found) == PART:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
            cells = {"ms a frame": round(1000 * (time.perf_counter() - began) / PART), "Peak GB": f"{peak:.2f}"}
            rows.append({"Up to frame": frame.index + 1, "Objects in view": float(np.mean(found)), **cells})
            began, found = time.perf_counter(), []
    return rows
