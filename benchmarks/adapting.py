"""What `experiment=adapt` gains on videos that it did not see."""

from pathlib import Path

import numpy as np

from benchmarks.common import Bench, Rows, encode, table
from tests.scenes import SIZE, Studio
from vos.config import as_overrides
from vos.video.masks import write_mask

# An animal, the vehicle that passes it, and the scenery's video.
TAUGHT = [
    ("bear", "car-turn", "hike"),
    ("elephant", "drift-turn", "surf"),
    ("dog-agility", "train", "lucia"),
    ("rhino", "boat", "kite-walk"),
]
HELD_OUT = [
    ("dog", "car-shadow", "drift-chicane"),
    ("camel", "drift-chicane", "dog"),
    ("blackswan", "car-shadow", "camel"),
]
FRAMES = 16


def _compose(studio: Studio, casts: list[tuple[str, str, str]], root: Path, step: int) -> Path:
    """Only the animal is labelled, on one frame in `step`."""
    for number, (animal, vehicle, place) in enumerate(casts):
        first, second = studio.cutout(animal, 20, 110), studio.cutout(vehicle, 20, 170)
        scenery, rows = studio.scenery(place, 0, np.s_[280:, :360]), (10, 140)[:: 1 - 2 * (number % 2)]
        shots = [
            studio.shot(scenery, (first, 40 + 5 * now, rows[0]), (second, 290 - 7 * now, rows[1]))
            for now in range(FRAMES)
        ]
        encode(root / f"videos/{animal}.mp4", (frame for frame, _ in shots), SIZE)
        for now in range(step // 2, FRAMES, step):
            write_mask(root / f"masks/{animal}/{now:05d}.png", (shots[now][1] == 1).astype(np.uint8))
    return root


@table
def adapting(bench: Bench) -> Rows:
    studio, run = Studio(bench.training_sets), bench.fresh("adapted")
    taught, held = (
        _compose(studio, TAUGHT, bench.fresh("taught"), 8),
        _compose(studio, HELD_OUT, bench.fresh("held"), 1),
    )
    usage = bench.command("train.py", *as_overrides({"experiment": "adapt", **bench.folder(taught), "output": run}))
    rows = []
    for name, weights in (("Shipped", None), (f"Adapted, in {usage.seconds:.0f} s", run / "checkpoints/best.ckpt")):
        result = bench.infer(bench.folder(held) | {"checkpoint": weights, "tracker.refine": False})
        scores = {video: one["J"] for video, one in result["videos"].items()}
        rows.append({"Weights": name, **scores, "Mean J": result["J"]})
    return rows
