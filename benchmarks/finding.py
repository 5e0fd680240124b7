"""How well the default chooses, with no annotation."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

from benchmarks.common import Bench, Rows, encode, table
from vos.config import build, compose
from vos.pixels.geometry import iou

ALL = {"seeder.objects": "all"}
BY_OBJECT = ALL | {"data.task": "unsupervised"}
UNREFINED = {"tracker.refine": False}
SWITCHES = {
    "the detector": {"seeder.detector": None},
    "joining parts": {"seeder.proposals.together": 0},
    "wholes of which a part moves": {"seeder.proposals.thing": 2},
    "dropping reflections": {"seeder.proposals.mirrored": 1},
    "a closer look at faint peaks": {"seeder.rules.faint": 1},
    "preferring the middle and the fast": {"seeder.rules.centring": 0, "seeder.rules.slow": 1000},
    "preferring a typical, uncut seed": {"seeder.weight": 0, "seeder.rules.cut_off": 1, "seeder.rules.unusual": 1},
    "preferring a seed free of scenery": {"seeder.rules.scenery": 0},
    "verdicts on tracks": {"seeder.rules.belief": 0, "seeder.rules.lone": 0, "seeder.rules.clinging": 1},
    "equal subjects": {"seeder.objects": 1},
}


def default_sets(bench: Bench) -> dict[str, dict[str, Any]]:
    return {
        "DAVIS-dev": bench.davis,
        "Subjects": bench.folder(bench.data / "Subjects"),
        "Composed": bench.folder(bench.cases / "subjects"),
    }


@table
def subjects(bench: Bench) -> Rows:
    rows = []
    for name, settings in list(default_sets(bench).items())[1:]:
        result = bench.infer(settings)
        for video, scores in result["videos"].items():
            confidence = f"{result['summary'][video]['confidence']:.2f}"
            rows.append({"Set": name, "Video": video, "J": scores["J"], "Confidence": confidence})
        rows.append({"Set": name, "Video": "**Mean**", "J": result["J"]})
    return rows


@table
def rules(bench: Bench) -> Rows:
    rows = []
    for name, switch in {"": {}, **SWITCHES}.items():
        typed = " ".join(f"{key}={'null' if value is None else value}" for key, value in switch.items())
        sets = default_sets(bench).items()
        scores = {label: bench.infer(settings | switch | UNREFINED | {"stride": 3})["J"] for label, settings in sets}
        rows.append({"Setting": f"Without {name}: `{typed}`" if name else "The default", **scores})
    return rows


def _median_frame(frames: list[np.ndarray]) -> Iterator[np.ndarray]:
    median = np.median(frames, axis=0)
    return (np.abs(frame - median).max(axis=2) > 30 for frame in frames)


def _subtractor(make: Callable[[], Any]) -> Callable[[list[np.ndarray]], Iterator[np.ndarray]]:
    def subtract(frames: list[np.ndarray]) -> Iterator[np.ndarray]:
        model = make()
        for frame in frames:  # a first pass to learn the background, since we too see the whole clip
            model.apply(frame)
        return (model.apply(frame) == 255 for frame in frames)

    return subtract


@table
def movers(bench: Bench) -> Rows:
    settings = bench.folder(bench.data / "Movers")
    data = build(compose("infer", settings).data)
    scores = {"`seeder.objects=all`": bench.infer(settings | ALL)["videos"]}
    for name, subtract in {
        "The median frame": _median_frame,
        "OpenCV's KNN": _subtractor(cv2.createBackgroundSubtractorKNN),
        "OpenCV's MOG2": _subtractor(cv2.createBackgroundSubtractorMOG2),
    }.items():
        masks = {
            video: [cv2.medianBlur(one.view(np.uint8), 3) for one in subtract(list(video.forwards()))]
            for video in data.videos()
        }
        scores[name] = {video.name: data.score(video, found.__getitem__) for video, found in masks.items()}
    rows = [{name: one["F-measure"] for name, one in videos.items()} for videos in scores.values()]
    return [
        {"F-measure": name, "Mean": float(np.mean(list(row.values()))), **row}
        for name, row in zip(scores, rows, strict=True)
    ]


@table
def identities(bench: Bench) -> Rows:
    rows = []
    davis = {"data": "davis2017", "data.root": bench.data / "DAVIS2017"}
    for settings in (bench.folder(bench.data / "Identities"), davis, bench.folder(bench.cases / "objects")):
        for video, scores in bench.infer(settings | BY_OBJECT)["videos"].items():
            overlaps = [one["track IoU"] for one in scores["objects"].values()]
            spare = round(scores["spare ids"]) if "spare ids" in scores else ""
            rows.append(
                {
                    "Video": video,
                    "Objects": len(overlaps),
                    "J&F": scores["J&F"],
                    "Lowest track IoU": min(overlaps),
                    "Spare ids": spare,
                }
            )
    return rows


@table
def stability(bench: Bench) -> Rows:
    """J of Subjects' grey videos and of two of DAVIS-dev's hardest, after changes that should not matter."""
    import vos
    from vos.video.masks import VOID

    hardest = {"data.videos": ["kite-surf", "scooter-black"]}
    rows, same = [], lambda image: image
    grey = {"data.videos": ["jump", "rain", "skiing", "surf", "surfers"]}
    for settings in (bench.folder(bench.data / "Subjects") | grey, bench.davis | hardest):
        data = build(compose("infer", settings).data)
        for video in data.videos():
            frames, order = list(video.forwards()), list(range(len(video)))
            encode(clip := bench.work / "again.mp4", frames, video.size)
            scored = [index for index in data.scored(video) if index >= 3]
            row: dict[str, Any] = {"Video": video.name}
            for name, source, indices, turn in (
                ("As it is", frames, order, same),
                ("Re-encoded", clip, order, same),
                ("Mirrored", [np.fliplr(frame).copy() for frame in frames], order, np.fliplr),
                ("Reversed", frames[::-1], order[::-1], same),
                ("Three frames later", frames[3:], order[3:], same),
            ):
                masks = dict(zip(indices, (turn(frame.mask) for frame in vos.segment(source, UNREFINED)), strict=True))
                pairs = ((masks[index], data.truth(video, index)) for index in scored)
                row[name] = 100 * float(
                    np.mean([iou((ours > 0) & (true != VOID), (true > 0) & (true != VOID)) for ours, true in pairs])
                )
            rows.append(row)
    return rows
