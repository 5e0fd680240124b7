"""The full test-time schedule of Wang et al. and OnAVOS (Voigtlaender and Leibe 2017): every weight learns."""

import copy
import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.adaptation import Learner, Sampler, Schedule, core, online_labels
from vos.objectness.checkpoint import load_network, read_checkpoint
from vos.objectness.dreaming import Dreamer
from vos.objectness.views import View
from vos.pixels.geometry import Size, resize, size_of, with_short_side
from vos.tracking.base import Estimate, Track, Tracker, certainty
from vos.video.base import Video

log = logging.getLogger(__name__)
REFERENCE_SIDE = 480


class OnavosTracker(Tracker):
    """`size` is the short side that the network sees. `distance` and `erosion` are in pixels at 480p."""

    def __init__(
        self,
        checkpoint: str | None,
        size: int = 480,
        dreams: bool = True,
        adapt_every: int = 1,
        threshold: float = 0.97,
        distance: float = 220,
        erosion: int = 15,
        **schedule: Any,
    ) -> None:
        require(
            checkpoint,
            "tracker=onavos needs trained weights: run `python train.py experiment=pascal data.root=VOCdevkit "
            "output=runs/pascal`, then add checkpoint=runs/pascal/checkpoints/best.ckpt.",
        )
        require_count("tracker.size", size, 32)
        require_count("tracker.adapt_every", adapt_every)
        self.checkpoint, self.size, self.dreams, self.adapt_every = str(checkpoint), size, dreams, adapt_every
        self.threshold, self.schedule, self.views = threshold, Schedule(**schedule), 1
        self.distance, self.erosion = distance * size / REFERENCE_SIDE, round(erosion * size / REFERENCE_SIDE)
        self._step_seconds: dict[Size, float] = {}
        read_checkpoint(self.checkpoint)

    def average_views(self, count: int) -> bool:
        self.views = count
        return True

    def load(self, hardware: Hardware) -> None:
        self.hardware = hardware
        network = load_network(self.checkpoint).requires_grad_()
        self.network = network.to(hardware.device).to(memory_format=torch.channels_last)

    def announce(self, video: Video) -> None:
        if self.hardware.device.type != "cpu":
            return
        size = with_short_side(video.size, self.size)
        if size not in self._step_seconds:
            self._step_seconds[size] = self._time_step(size)
        online = self.schedule.online_steps / self.adapt_every
        predictions = self.views * (1 + bool(online) / self.adapt_every)
        # A prediction costs about a third of a training step.
        steps = self.schedule.first_frame_steps + (len(video) - 1) * (online + predictions / 3)
        log.info(
            f"{video.name} will take about {timedelta(seconds=round(steps * self._step_seconds[size]))} on this CPU. "
            "tracker.size, tracker.first_frame_steps, tracker.online_steps and tta scale that down."
        )

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        return OnavosTrack(self, frame, mask, random)

    @torch.enable_grad()
    def _time_step(self, size: Size) -> float:
        for _ in range(2):  # the first pass plans the convolutions
            began = time.perf_counter()
            with self.hardware.autocast():
                logits = self.network(self.hardware.images(np.zeros((*size, 3), np.uint8)))
            logits.sum().backward()
        self.network.zero_grad()
        return time.perf_counter() - began


class OnavosTrack(Track):
    def __init__(
        self, tracker: OnavosTracker, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator
    ) -> None:
        self.tracker, self.random, self.frames = tracker, random, 0
        self.size = with_short_side(size_of(frame), tracker.size)
        frame, self.previous = resize(frame, self.size), resize(mask.astype(np.float32), self.size) > 0.5
        first = frame, self.previous
        self.network = copy.deepcopy(tracker.network)
        self.learner = Learner(self.network, tracker.schedule, tracker.hardware, self._sampler(lambda: first))
        dreams = tracker.dreams and tracker.schedule.first_frame_steps and self.previous.any()
        self.learner.fine_tune(self._sampler(Dreamer(*first, random).dream) if dreams else None)

    def lose(self) -> None:
        self.previous = np.zeros_like(self.previous)

    def step(self, frame: np.ndarray) -> Estimate:
        tracker, small = self.tracker, resize(frame, self.size)
        probability, allowed = self._predict(small), np.ones(self.size, bool)
        if tracker.schedule.online_steps and self.frames % tracker.adapt_every == 0:
            anchor, current = core(self.previous, tracker.erosion), None
            if anchor.any():
                labels = online_labels(probability, anchor, tracker.threshold, tracker.distance)
                current, allowed = self._sampler(lambda: (small, labels)), labels != 0
            self.learner.adapt(current)
            probability = self._predict(small)
        self.frames += 1
        # Distant detections stay in the output, but must not anchor the next frame.
        self.previous = (probability > 0.5) & allowed
        return Estimate(resize(probability, size_of(frame)), certainty(probability))

    def _sampler(self, source: Callable[[], tuple[np.ndarray, np.ndarray]]) -> Sampler:
        hardware, random = self.tracker.hardware, self.random

        def draw() -> tuple[Tensor, Tensor]:
            (frame, labels), view = source(), View.draw(random)
            return hardware.images(view.image(frame)), torch.tensor(view.labels(labels), device=hardware.device)[None]

        return draw

    @torch.no_grad()
    def _predict(self, frame: np.ndarray) -> np.ndarray:
        hardware, total = self.tracker.hardware, np.zeros(self.size, np.float32)
        with hardware.autocast():
            for view in View.several(self.tracker.views, self.random):
                probability = self.network(hardware.images(view.image(frame))).float().softmax(1)[0, 1]
                total += view.undo(probability.cpu().contiguous().numpy(), self.size)
        return total / self.tracker.views
