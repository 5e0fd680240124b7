"""How near cut-outs come to a known alpha."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import Bench, Rows, encode, table
from benchmarks.composites import HELD_OUT, TUNING, composed
from vos.files import listing
from vos.video.file import VideoFile
from vos.video.masks import write_mask

MASKS: dict[str, dict] = {
    "Those masks, matted": {"for_cutouts": None, "tracker.refine": False},
    "`export=cutout`": {},
}
SOFT_LEVELS = 32, 223  # the part of a soft map's range that is taken as alpha


def _pictures(folder: Path) -> np.ndarray:
    return np.array([Image.open(path) for path in listing(folder)], np.float32)


def _errors(colours: np.ndarray, alpha: np.ndarray, truth: np.ndarray) -> list[float]:
    """Alpha's error and that error's change between frames, in percent of the object; the rim's colour error."""
    error, area = alpha - truth[..., 3], truth[..., 3].sum(axis=(1, 2)).mean() / 100
    rim = (truth[..., 3] > 0.05) & (truth[..., 3] < 0.95) & (alpha > 0)
    tint = np.abs(colours[rim] - truth[rim][:, :3] / truth[rim][:, 3:]).mean(axis=1)
    per_frame = (np.abs(one).sum(axis=(1, 2)).mean() / area for one in (error, np.diff(error, axis=0)))
    return [*per_frame, np.average(tint, weights=alpha[rim])]


def _results(bench: Bench, clip: Path, seed: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    job = {"input": clip, "seeder": "mask", "seeder.path": seed, "export": ["mattes", "cutout"]}
    for name, settings in MASKS.items():
        bench.infer(job | {"export.cutout.videos": []} | settings)
        if settings:
            soft = np.interp(_pictures(bench.work / "run/mattes" / clip.stem), SOFT_LEVELS, [0, 1])
            yield (
                "The default tracker's soft maps, unrefined",
                np.array(list(VideoFile(clip).read(range(len(soft)), full=True)), np.float32),
                soft,
            )
        cut = _pictures(bench.work / "run/cutouts" / clip.stem)
        yield name, cut[..., :3], cut[..., 3] / 255


@table
def cutouts(bench: Bench) -> Rows:
    """Each clip is tracked from its true first mask."""
    measured: dict[tuple[str, str], list[list[float]]] = {}
    for group, scenes in (("Tuning", TUNING), ("Held out", HELD_OUT)):
        for name, scene in scenes.items():
            frames, truth = map(np.array, zip(*composed(bench.data / "DAVIS", scene), strict=True))
            clip, seed = (bench.work / "clips" / f"{name}.{suffix}" for suffix in ("mp4", "png"))
            encode(clip, frames, scene.size)
            write_mask(seed, (truth[0, ..., 3] > 0.5).astype(np.uint8))
            for method, colours, alpha in _results(bench, clip, seed):
                measured.setdefault((group, method), []).append(_errors(colours, alpha, truth))
    keys = "Alpha error, %", "Its change, %", "Rim colour error, levels"
    return [
        {"Clips": group, "Alpha from": method, **dict(zip(keys, np.mean(errors, axis=0).tolist(), strict=True))}
        for (group, method), errors in measured.items()
    ]
