"""A photo's salient boxes and what they show. The paper's own proposal network exists only for Caffe."""

from abc import ABC, abstractmethod

import numpy as np
import torch

from vos.hardware import Hardware, normalise
from vos.pixels.geometry import resize, size_of
from vos.pretrained import load_timm
from vos.seeding.instances import Detector
from vos.sps.features import Pyramid
from vos.sps.regions import propose

MOST = 30
SMALLEST = 0.01  # of the photo's area


class Salient(ABC):
    def load(self, hardware: Hardware) -> None:  # noqa: B027
        """Load the networks."""

    @abstractmethod
    def candidates(self, photo: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, np.ndarray]:
        """Boxes [N, 4] as fractions of the photo, and their scores in 0..1."""

    def __call__(self, photo: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, np.ndarray]:
        """Up to 30 pixel boxes and their salience, which favours large ones; the whole photo if nothing stands out."""
        boxes, scores = self.candidates(photo, pyramid)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        salience = scores * np.sqrt(areas) * (areas >= SMALLEST)
        best = np.argsort(-salience)[: min(MOST, np.count_nonzero(salience))]
        boxes, salience = (boxes[best], salience[best]) if len(best) else (np.array([[0, 0, 1, 1]]), np.array([0.1]))
        return (boxes * np.tile(size_of(photo)[::-1], 2)).astype(np.float32), salience


class DetectedBoxes(Salient):
    """A box detector whose classes are not read, which matches the supervision of the paper's network."""

    def __init__(self, detector: Detector) -> None:
        self.detector = detector

    def load(self, hardware: Hardware) -> None:
        self.detector.load(hardware)

    def candidates(self, photo: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, np.ndarray]:
        return self.detector(photo)[:2]


class DistinctRegions(Salient):
    """With no supervision at all: the regions whose features differ most from the rest, away from the edges."""

    def __init__(self, most: int = 3) -> None:
        self.most = most

    def candidates(self, photo: np.ndarray, pyramid: Pyramid) -> tuple[np.ndarray, np.ndarray]:
        regions = propose(photo, pyramid.levels[-1], superpixels=300, count=90)
        members, looks = regions.members.astype(np.float32), regions.appearance
        inside, outside = (
            part @ looks / part.sum(axis=1, keepdims=True).clip(min=1) for part in (members, 1 - members)
        )
        boxes = regions.boxes / np.tile(size_of(photo)[::-1], 2)
        edges = ((boxes < 0.01) | (boxes > 0.99)).sum(axis=1)
        scores = np.linalg.norm(inside - outside, axis=1) * members.mean(axis=1) ** 0.25 * 0.6**edges
        best = np.argsort(-scores)[: self.most]
        return boxes[best], scores[best] / max(scores.max(), 1e-9)


class Classifier:
    """The paper's c(.): ImageNet class probabilities of a box's contents."""

    def __init__(self, name: str, size: int) -> None:
        self.name, self.size = name, size

    def load(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.model = load_timm(self.name).eval().to(hardware.device, hardware.dtype, memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """float32 [N, 1000] for pixel `boxes` [N, 4]."""
        corners = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).astype(int)
        crops = [resize(image[top:bottom, left:right], (self.size,) * 2) for left, top, right, bottom in corners]
        card = self.model.pretrained_cfg
        batch = normalise(self.hardware.images(np.array(crops)), [card["mean"], card["std"]])
        return self.model(batch.to(self.hardware.dtype)).float().softmax(1).cpu().numpy()
