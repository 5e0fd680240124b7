"""Whether the objectness head, learning on the same encoder's features, would help the memory tracker."""

from dataclasses import replace

import numpy as np
import torch

from benchmarks.common import Bench, Rows, table
from tests.clips import save_frames
from tests.scenes import Studio
from vos.config import build, compose
from vos.hardware import Hardware
from vos.objectness.network import STRIDE, pixel_features
from vos.pixels.geometry import box_of
from vos.pixels.window import Window
from vos.tracking.base import Estimate, Track
from vos.tracking.memory import Look, MemoryTrack, MemoryTracker


class TrackerWithHead(MemoryTracker):
    def load(self, hardware: Hardware) -> None:
        super().load(hardware)
        self.objectness = build(compose("infer", {"tracker": "objectness", "tracker.size": self.size}).tracker)
        self.objectness.load(hardware)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        track = TrackWithHead(self, frame, mask)
        track.head = self.objectness.start(frame, mask, random).head
        return track


class TrackWithHead(MemoryTrack):
    """The head votes on every pixel, and says where to look when a search finds nothing."""

    head: torch.nn.Module

    @torch.no_grad()
    def _look(self, frame: np.ndarray, window: Window, searching: bool = False) -> Look:
        look = super()._look(frame, window, searching)
        scores = self.head(pixel_features(look.encoding.maps(), (self.tracker.size // STRIDE,) * 2)[0].float())
        vote = window.paste((scores[..., 1] - scores[..., 0]).cpu().numpy())
        if look.box is None:
            box = box_of(vote > 0.5) if searching else None
            return super()._look(frame, Window.around(self.size, box, self.tracker.margin)) if box else look
        probability = 0.6 * look.estimate.probability + 0.4 * vote
        return replace(look, estimate=Estimate(probability, look.estimate.confidence), box=box_of(probability > 0.5))


@table
def memory_with_head(bench: Bench) -> Rows:
    studio = Studio(bench.data)
    scenes = {"Two identical cars cross": studio.crossing(), "A dog hides and returns": studio.hiding()}
    sets = {"`camel` and `breakdance`": bench.davis | {"data.videos": ["camel", "breakdance"], "stride": 4}}
    for number, (name, shots) in enumerate(scenes.items()):
        root = bench.fresh(f"scene{number}")
        save_frames(root / "videos/a", [frame for frame, _ in shots])
        save_frames(root / "masks/a", [(labels == 1).astype(np.uint8) for _, labels in shots])
        sets[name] = {"data": "folder", "data.root": root}
    variants = {"J, memory alone": {}, "J, with the head": {"tracker._target_": f"{__name__}.TrackerWithHead"}}
    return [
        {"Videos": name}
        | {key: bench.infer(data | extra | {"seeder": "truth"})["J"] for key, extra in variants.items()}
        for name, data in sets.items()
    ]
