"""What users wait for: whole commands and Python calls, with start-up and the default export."""

import time
from collections import Counter
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

from benchmarks.common import Bench, Rows, encode, seconds_a_frame, table
from vos.video.folder import FrameFolder
from vos.video.masks import read_mask, write_mask

CALL = "import sys, vos; all(frame.mask.size for path in sys.argv[1:] for frame in vos.segment(path, cache=False))"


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
        "96 frames at 1080p": bench.clip("bear", 96, (1080, 1920)),
        "50 clips of 10 frames": _short_clips(bench),
    }
    rows = []
    for name, path in inputs.items():
        result, usage = bench.job({"input": path, "export": "overlay"})
        stages = sum((Counter(video["seconds"]) for video in result["summary"].values()), Counter())
        stages["start-up"] = usage.seconds - stages.total()
        shares = ", ".join(f"{stage} {spent / usage.seconds:.0%}" for stage, spent in stages.most_common(6))
        python = bench.command("-c", CALL, *(sorted(path.iterdir()) if path.is_dir() else [path]))
        rows.append(
            {"Input": name, "Command, s": usage.seconds, "Python, s": python.seconds, "The command's time": shares}
        )
    return rows


@table
def features(bench: Bench) -> Rows:
    """Each in a process that has loaded its networks' libraries, on 24 frames at 1080p."""
    clip, mask = bench.clip("bear", 24, (1080, 1920)), bench.work / "mask.png"
    bench.infer({"input": clip})
    write_mask(mask, read_mask(next(bench.work.glob("run/masks/*/00000.png"))))
    given = {"seeder": "mask", "seeder.path": mask}
    variants = {
        "seed": {
            "seeder=keyframes": {},
            "seeder=motion": {"seeder": "motion"},
            "seeder=sps": {"seeder": "sps", "seeder.exemplars": bench.banks / "cow.npz"},
            "seeder=prompt": {"seeder": "prompt", "seeder.box": [250, 230, 1200, 950]},
        },
        "track": {"tracker=memory": given, "tracker=objectness": given | {"tracker": "objectness"}},
        "crf": {"crf=true": given | {"crf": True}},
        "export": {f"export={name}": given | {"export": name} for name in ("overlay", "cutout", "coco", "youtube_vis")},
    }
    rows = [
        {
            "Feature": f"`{name}`",
            "Seconds": 24 * seconds_a_frame(bench.infer(settings | {"input": clip, "cache": False}), stage),
        }
        for stage, group in variants.items()
        for name, settings in group.items()
    ]
    for name, words in (("`--help`", ["--help"]), ("The error for a missing input", ["input=nothing.mp4"])):
        began = time.perf_counter()
        with suppress(RuntimeError):
            bench.command("infer.py", *words)
        rows.append({"Feature": name, "Seconds": f"{time.perf_counter() - began:.2f}"})
    return rows
