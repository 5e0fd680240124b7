"""Times on a CUDA device. The weights are random, so this needs no download and no data, and gives no scores."""

from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import torch

from benchmarks import stock
from benchmarks.common import DEMO, Bench, Rows, back_and_forth, encode, median_seconds, seconds_a_frame, table
from benchmarks.training import bare_step
from tests.untrained import save_untrained
from vos.config import compose
from vos.engines import replay
from vos.hardware import Hardware
from vos.objectness.network import Architecture, ObjectnessNetwork
from vos.pixels.geometry import resize
from vos.sam.memory import Recall
from vos.sam.model import load_sam
from vos.sam.passes import MOST_POINTERS
from vos.tracking.crf import DenseCrf
from vos.video.file import VideoFile
from vos.video.masks import write_mask


def _seconds(action: Callable[[], object]) -> float:
    return median_seconds(lambda: (action(), torch.cuda.synchronize()), 30)


def _pass_seconds(recall: Recall, image: np.ndarray, memories: int) -> float:
    """Encoding a window, reading it against a full memory, and remembering it."""
    seed = recall.seed(recall.sam.encode(image), np.ones(image.shape[:2], np.float32))

    def look() -> None:
        encoding = recall.sam.encode(image)
        stored = [(age, seed) for age in range(memories + 1)]
        recall.remember(encoding, recall.read(encoding, stored, [seed.pointer] * MOST_POINTERS))

    return _seconds(look)


@table
def gpu(bench: Bench) -> Rows:
    if not torch.cuda.is_available():
        return []
    sam, hardware = str(save_untrained(bench.fresh("untrained"))["sam"]), Hardware.on(torch.device("cuda"))
    frames, yardstick = list(VideoFile(DEMO).forwards()), stock.seconds_a_frame(bench, name=sam)
    recall, tracking = Recall(load_sam(sam, hardware)), {"A frame of stock SAM 2.1-tiny": yardstick}
    for name in ("fast", "balanced", "best"):
        preset = compose("infer", {"preset": name}).preset
        look = recall, resize(frames[0], (preset.window_size,) * 2), preset.memories
        tracking[f"A pass of `preset={name}`"] = _pass_seconds(*look)
    with patch.object(replay, "PLAIN_CALLS", float("inf")):
        tracking["The same without CUDA graphs"] = _pass_seconds(*look)

    clip, mask = bench.work / "clips/demo.mp4", np.pad(np.ones((240, 427), np.uint8), [(120, 120), (213, 214)])
    encode(clip, back_and_forth(frames, 600), mask.shape)
    write_mask(bench.work / "mask.png", mask)
    job = {"input": clip, "sam": sam, "preset": "best", "seeder": "mask", "seeder.path": bench.work / "mask.png"}
    tracking["A frame of a whole `preset=best seeder=mask` job"] = seconds_a_frame(bench.infer(job))

    image, labels = (torch.tensor(array, device=hardware.device) for array in (frames[0], mask))
    step = bare_step(ObjectnessNetwork(Architecture("wrn38", None)))
    others = {
        "A fine-tuning step of the wider ResNet-38": _seconds(lambda: step(image[None], labels[None])),
        "The CRF": _seconds(lambda: DenseCrf()(image, 0.1 + 0.8 * labels)),
    }
    card = f"{torch.cuda.get_device_name()}, random weights"
    rows = [
        {card: name, "ms": 1000 * spent, "Times stock's speed": yardstick / spent} for name, spent in tracking.items()
    ]
    return rows + [{card: name, "ms": 1000 * spent} for name, spent in others.items()]
