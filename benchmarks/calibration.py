"""The weights of the default's confidence, fitted on clips that the judge was not trained on."""

from collections.abc import Iterator
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.common import Bench, Rows, table
from vos.config import build, build_segmenter, compose, plain
from vos.datasets.examples import FrameExample
from vos.hardware import Hardware, pick_device
from vos.pixels.geometry import iou
from vos.tracking.discovery import confidence, discover
from vos.training.judge.composing import Composer, whole_objects
from vos.training.judge.scene import MOVING, Chances, Sensor
from vos.video.arrays import ArrayVideo

CLIPS, LENGTH = 64, 10
# These short clips fail by a wrong choice, and seldom by a lost track.
# A frame that the tracker doubts must still rank lower.
LEAST = {"bias": None, "tracking": 2.0}


def _clips(bench: Bench) -> Iterator[tuple[list[np.ndarray], list[np.ndarray]]]:
    """Frames and true masks: degraded views of the held-out videos, and dreams of the held-out photos, in turn."""
    config = compose("train", {"experiment": "judge", "data.root": bench.training_sets})
    held, random = build(config.data).split_for_training().validation, np.random.default_rng(1)
    frames, photos = ([one for one in held if isinstance(one, FrameExample) == real] for real in (True, False))
    chances = Chances(**plain(config.loader.chances))
    composer = Composer(chances, [one for photo in photos for one in whole_objects(photo)], random)
    for photo in photos[: CLIPS // 2]:
        clip = composer.dreams(photo, 1)[0].clip
        labels = [np.zeros_like(clip.labels) for _ in range(LENGTH)]
        yield [clip.frame(time, labels[time]) for time in range(LENGTH)], [one == MOVING for one in labels]
        start = random.integers(len(frames))
        chosen = [one for one in frames[start : start + 2 * LENGTH : 2] if one.video is frames[start].video]
        view, sensor = composer.view(chosen[0].labels()), Sensor.draw(chances, random)
        pictures = [sensor(view(one.picture()), time) for time, one in enumerate(chosen)]
        yield pictures, [view(one.labels()) == 1 for one in chosen]


@table
def calibration(bench: Bench) -> Rows:
    """Prints the weights for `seeder.confidence`. The table bins the frames by what those weights say."""
    segmenter, hardware = build_segmenter(compose("infer", {"tracker.refine": False})), Hardware.on(pick_device())
    evidence, right = [], []
    with mock.patch.object(discover, "confidence", wraps=confidence.confidence) as asked:
        for frames, masks in _clips(bench):
            for found in segmenter.segment(ArrayVideo(frames), hardware):
                if found.identities:
                    shown = [call.args[:2] for call in asked.call_args_list[-len(found.identities) :]]
                    evidence.append(confidence.evidence(*max(shown, key=lambda pair: pair[1].area)))
                    right.append(iou(found.labels(masks[0].shape) > 0, masks[found.index]) > 0.5)
    inputs, right = np.array([list(row.values()) for row in evidence]), np.array(right)

    def loss(weights: np.ndarray) -> float:
        return -log_expit(np.where(right, 1, -1) * (inputs @ weights)).sum() + weights[1:] @ weights[1:] / 6

    bounds = [(LEAST.get(name, 0), None) for name in evidence[0]]
    weights = minimize(loss, np.ones(len(bounds)), bounds=bounds).x
    print(dict(zip(evidence[0], weights.round(2).tolist(), strict=True)))
    chances = expit(inputs @ weights)
    bins = {f"{low} to {high}": (chances > low) & (chances <= high) for low, high in ((0, 0.5), (0.5, 0.8), (0.8, 1))}
    return [
        {
            "Confidence": name,
            "Frames": inside.sum(),
            "Mean": 100 * chances[inside].mean(),
            "Right": 100 * right[inside].mean(),
        }
        for name, inside in bins.items()
        if inside.any()
    ]
