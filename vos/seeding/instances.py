"""Detections and instance masks of one frame."""

from abc import ABC, abstractmethod
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch

from vos.engines.base import Engine
from vos.engines.choice import load_engine
from vos.errors import VosError, first_line
from vos.files import read_json
from vos.hardware import Hardware
from vos.pixels.geometry import resize, scaled, size_of
from vos.pretrained import locate
from vos.sam.model import box_prompts, load_sam, require_side
from vos.seeding.detr import DetrPasses


@lru_cache(maxsize=1)
def _load_detector(name: str, hardware: Hardware) -> Engine:
    return load_engine(DetrPasses, name, hardware)


class Detections(NamedTuple):
    boxes: np.ndarray
    """[N, 4] as fractions of the frame, best first."""
    scores: np.ndarray
    names: np.ndarray

    def where(self, kept: np.ndarray) -> "Detections":
        return Detections(*(column[kept] for column in self))

    def means_of(self, values: np.ndarray) -> np.ndarray:
        """The mean of a map [h, w] in each box."""
        cells = (self.boxes * np.tile(np.subtract(values.shape[::-1], 1e-3), 2)).astype(int)
        return np.array([values[top : bottom + 1, left : right + 1].mean() for left, top, right, bottom in cells])


class Detector:
    """Boxes from a DETR, seen with a short side of `size`."""

    def __init__(
        self, name: str, size: int = 480, threshold: float = 0.5, most: int = 20, overlap: float = 0.8
    ) -> None:
        self.name, self.size, self.threshold, self.most, self.overlap = name, size, threshold, most, overlap

    def classes(self) -> list[str]:
        return [name for name in self._labels.values() if name != "N/A"]

    @cached_property
    def _labels(self) -> dict[str, str]:
        return read_json(locate(self.name) / "config.json").get("id2label", {})

    def load(self, hardware: Hardware) -> None:
        self.hardware, self.run = hardware, _load_detector(self.name, hardware)

    @torch.no_grad()
    def __call__(self, frame: np.ndarray) -> Detections:
        size = size_of(frame)
        image = resize(frame, scaled(size, min(self.size / min(size), 2.5 * self.size / max(size))))
        pixels = torch.tensor(np.ascontiguousarray(image), device=self.hardware.device)
        chances, shapes = (one.cpu().numpy() for one in self.run("detect", pixels[None]))
        scores, (centres, sides) = 1 - chances[:, -1], np.hsplit(shapes, 2)
        starts, ends = (centres - sides / 2).clip(0, 1), (centres + sides / 2).clip(0, 1)
        kept = cv2.dnn.NMSBoxes(np.hstack([starts, ends - starts]), scores, self.threshold, self.overlap)
        kept = np.array(kept, int)[: self.most]
        names = [self._labels.get(str(label), "object") for label in chances[kept, :-1].argmax(1)]
        return Detections(np.hstack([starts, ends])[kept], scores[kept], np.array(names, str))


class Instances(ABC):
    @abstractmethod
    def load(self, hardware: Hardware) -> None: ...

    @abstractmethod
    def __call__(self, frame: np.ndarray) -> list[np.ndarray]:
        """A boolean mask [H, W] for each instance in a uint8 RGB frame."""


class BoxesToMasks(Instances):
    """A detector's boxes, turned into masks by SAM 2.1."""

    def __init__(self, detector: Detector, sam: str, size: int = 1024) -> None:
        require_side("seeder.instances.size", size)
        self.detector, self.sam_name, self.size = detector, sam, size

    def load(self, hardware: Hardware) -> None:
        self.detector.load(hardware)
        self.sam = load_sam(self.sam_name, hardware)

    def __call__(self, frame: np.ndarray) -> list[np.ndarray]:
        boxes = self.detector(frame).boxes
        if not len(boxes):
            return []
        encoding = self.sam.encode(resize(frame, (self.size, self.size)))
        logits = (self.sam.decode(encoding, *box_prompts(box)).logits[0, 0].cpu().numpy() for box in boxes[:, None])
        return [resize(one, size_of(frame)) > 0 for one in logits]


class MaskRcnn(Instances):
    """Mask R-CNN, the paper's choice. `weights` is a state dict; without it torchvision downloads its own."""

    def __init__(self, weights: str | None = None, threshold: float = 0.5) -> None:
        self.weights, self.threshold = weights, threshold

    def load(self, hardware: Hardware) -> None:
        from torchvision.models.detection import MaskRCNN_ResNet50_FPN_V2_Weights, maskrcnn_resnet50_fpn_v2

        model = maskrcnn_resnet50_fpn_v2(box_score_thresh=self.threshold)
        try:
            if self.weights:
                model.load_state_dict(torch.load(Path(self.weights), map_location="cpu", weights_only=True))
            else:
                model.load_state_dict(MaskRCNN_ResNet50_FPN_V2_Weights.COCO_V1.get_state_dict())
        except Exception as error:  # the network, the unpickler and the key check each raise their own
            raise VosError(
                f"Cannot load Mask R-CNN's weights ({first_line(error)}): download "
                f"{MaskRCNN_ResNet50_FPN_V2_Weights.COCO_V1.url} and set seeder.instances.weights to the file."
            ) from error
        self.hardware, self.model = hardware, model.eval().to(hardware.device)

    @torch.no_grad()
    def __call__(self, frame: np.ndarray) -> list[np.ndarray]:
        return list(self.model(list(self.hardware.images(frame)))[0]["masks"][:, 0].cpu().numpy() > 0.5)
