"""The objectness network in the form that is quick on a CPU: a frozen trunk in a window, and a head that learns."""

import copy
from collections import deque
from typing import Any

import cv2
import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from vos.errors import require, require_count
from vos.hardware import Hardware
from vos.objectness.adaptation import Learner, Sampler, Schedule, core, online_labels
from vos.objectness.checkpoint import load_network, read_checkpoint
from vos.objectness.dreaming import Dreamer
from vos.objectness.network import STRIDE, Architecture, ObjectnessNetwork, PixelHead, pixel_features
from vos.pixels.geometry import box_of, distance_to, resize, size_of
from vos.pixels.window import Window
from vos.sam.encoder import Encoding
from vos.sam.model import box_prompts, load_sam, require_side
from vos.tracking.base import Estimate, Track, Tracker, certainty
from vos.video.masks import VOID

PIXELS_A_STEP = 1024
RECENT_FRAMES = 4
EROSION = 3  # cells of the head's grid
# The head has seen few views of the object and takes new ones for background, so its logits are raised.
OBJECT_BIAS = 1.5
HEAD_SHARE = 0.2
Pixels = tuple[Tensor, Tensor]
"""Features [N, C] and their labels [N]."""


class ObjectnessTracker(Tracker):
    """`distance` is a fraction of the window's side, since the window follows the object's size."""

    def __init__(
        self,
        model: dict[str, Any],
        sam: str,
        checkpoint: str | None = None,
        size: int = 384,
        margin: float = 0.3,
        dreams: int = 6,
        sharpen: bool = True,
        threshold: float = 0.97,
        distance: float = 0.1,
        **schedule: Any,
    ) -> None:
        require_side("tracker.size", size)
        require_count("tracker.dreams", dreams, 0)
        self.architecture = Architecture.of(model | {"frozen": True})
        self.checkpoint = checkpoint
        if checkpoint:
            self.architecture = Architecture(**read_checkpoint(checkpoint)["vos"]["architecture"])
        require(checkpoint or self.architecture.name, "This model has no pretrained weights: set model.weights.")
        self.sam_name, self.size, self.margin, self.dreams, self.sharpen = sam, size, margin, dreams, sharpen
        self.threshold, self.distance, self.schedule = threshold, distance, Schedule(**schedule)
        require(self.schedule.first_frame_steps, "tracker=objectness must learn the seed: give it first-frame steps.")

    def load(self, hardware: Hardware) -> None:
        self.hardware = hardware
        wanted = self.architecture
        shares_encoder = wanted.frozen and (wanted.kind, wanted.name) == ("sam", self.sam_name)
        network = load_network(self.checkpoint) if self.checkpoint else None
        self.pretrained_head = network.head if network and wanted.per_pixel else None
        self.sam = load_sam(self.sam_name, hardware) if self.sharpen or shares_encoder else None
        self.backbone = None
        if not shares_encoder:
            backbone = (network or ObjectnessNetwork(wanted)).backbone.requires_grad_(False)
            self.backbone = backbone.to(hardware.device, hardware.dtype).to(memory_format=torch.channels_last)

    def start(self, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator) -> Track:
        return ObjectnessTrack(self, frame, mask, random)

    @torch.no_grad()
    def look(self, view: np.ndarray, decodable: bool = False) -> tuple[Tensor, Encoding | None]:
        """Features [h, w, C] of a square view, and SAM's encoding of it if that is asked for or comes free."""
        encoding = self.sam.encode(view) if self.sam and (decodable or not self.backbone) else None
        maps = self.backbone(self.hardware.images(view)) if self.backbone else encoding.maps() if encoding else []
        return pixel_features(maps, (self.size // STRIDE,) * 2)[0], encoding

    def new_head(self, channels: int, random: np.random.Generator) -> nn.Module:
        if self.pretrained_head:
            return copy.deepcopy(self.pretrained_head).to(self.hardware.device)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(random.integers(2**63)))
            return PixelHead(channels).to(self.hardware.device)


class _AsOneImage(nn.Module):
    """Lets a sample of pixels [N, C] pass for one image of logits [1, 2, N]."""

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(pixels).T[None]


class ObjectnessTrack(Track):
    def __init__(
        self, tracker: ObjectnessTracker, frame: np.ndarray, mask: np.ndarray, random: np.random.Generator
    ) -> None:
        self.tracker, self.random, self.previous = tracker, random, mask
        self.recent: deque[Pixels] = deque(maxlen=RECENT_FRAMES)
        # The whole frame teaches the background that the window will meet later.
        real = [
            self._example(frame, mask, self._window(mask)),
            self._example(frame, mask, Window.whole(size_of(frame))),
        ]
        dreamt = []
        if tracker.dreams:
            dreamer = Dreamer(frame, mask, random)
            dreams = (dreamer.dream() for _ in range(tracker.dreams))
            dreamt = [self._example(image, truth, self._window(truth)) for image, truth in dreams]
        self.head = tracker.new_head(real[0][0].shape[1], random)
        self.learner = Learner(_AsOneImage(self.head), tracker.schedule, tracker.hardware, self._sampler(real))
        self.learner.fine_tune(self._sampler(dreamt) if dreamt else None)

    def lose(self) -> None:
        self.previous = np.zeros_like(self.previous)

    def step(self, frame: np.ndarray) -> Estimate:
        window = self._window(self.previous)
        features, estimate = self._find(frame, window)
        box = box_of(estimate.probability > 0.5)
        if box and (window.cuts(box) or not self.previous.any()):
            window = Window.around(size_of(frame), box, 1.5 * self.tracker.margin)
            features, estimate = self._find(frame, window)
        self._adapt(features, window, estimate.probability)
        self.previous = estimate.probability > 0.5
        return estimate

    def _window(self, mask: np.ndarray) -> Window:
        return Window.around(size_of(mask), box_of(mask), self.tracker.margin)

    def _example(self, frame: np.ndarray, mask: np.ndarray, window: Window) -> Pixels:
        features, _ = self.tracker.look(window.crop(frame, self.tracker.size))
        return _pixels(features, (window.crop(mask, len(features)) > 0.5).astype(np.uint8))

    def _sampler(self, examples: list[Pixels]) -> Sampler:
        features, labels = (torch.cat(parts) for parts in zip(*examples, strict=True))

        def draw() -> tuple[Tensor, Tensor]:
            picked = torch.from_numpy(self.random.integers(len(labels), size=PIXELS_A_STEP)).to(labels.device)
            return features.index_select(0, picked), labels[picked][None]

        return draw

    @torch.no_grad()
    def _find(self, frame: np.ndarray, window: Window) -> tuple[Tensor, Estimate]:
        tracker = self.tracker
        features, encoding = tracker.look(window.crop(frame, tracker.size), tracker.sharpen)
        with tracker.hardware.autocast():
            scores = self.head(features).float().cpu().numpy()
        logits = resize(scores[..., 1] - scores[..., 0] + OBJECT_BIAS, (tracker.size // 4,) * 2)
        if self.previous.any():
            logits = _near(logits, window.crop(self.previous, len(logits)) > 0, tracker.distance * len(logits))
        confidence = certainty(expit(logits))
        if tracker.sharpen and encoding and confidence:
            logits = self._sharpened(logits, encoding)
        return features, Estimate(window.paste(logits), confidence)

    def _sharpened(self, logits: np.ndarray, encoding: Encoding) -> np.ndarray:
        """SAM's reading of the head's mask that agrees with it best, with a share of the head's own."""
        assert self.tracker.sam
        rough = torch.from_numpy(logits).to(self.tracker.hardware.device)
        prompts = box_prompts(np.array([box_of(logits > 0)]) / len(logits))
        readings = self.tracker.sam.decode(encoding, *prompts).logits[0]
        agreement = ((readings > 0) & (rough > 0)).sum((1, 2)) / ((readings > 0) | (rough > 0)).sum((1, 2))
        best = readings[agreement.argmax()]
        return (best.clamp(-8, 8) + HEAD_SHARE * rough).cpu().numpy()

    def _adapt(self, features: Tensor, window: Window, probability: np.ndarray) -> None:
        tracker, side = self.tracker, len(features)
        if not tracker.schedule.online_steps:
            return
        current, previous = window.crop(probability, side), window.crop(self.previous, side) > 0.5
        lost = not core(previous, EROSION).any() or not core(current > 0.5, EROSION).any()
        if not lost:
            labels = online_labels(current, previous | (current > 0.5), tracker.threshold, tracker.distance * side)
            self.recent.append(_pixels(features, labels))
        self.learner.adapt(None if lost else self._sampler(list(self.recent)))


def _pixels(features: Tensor, labels: np.ndarray) -> Pixels:
    flat = torch.from_numpy(labels).to(features.device).flatten()
    return features.flatten(0, 1)[flat != VOID], flat[flat != VOID]


def _near(logits: np.ndarray, previous: np.ndarray, distance: float) -> np.ndarray:
    """`logits` without the blobs that lie wholly farther than `distance` from the `previous` mask."""
    _, blobs = cv2.connectedComponents((logits > 0).view(np.uint8))
    kept = np.isin(blobs, blobs[distance_to(previous) <= distance])
    return np.where(kept | (blobs == 0), logits, -logits)
