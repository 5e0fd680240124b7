"""Detections and instance masks of one frame."""

from abc import ABC, abstractmethod
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights
from torchvision.ops import box_convert, nms

from vos.errors import VosError, first_line, require
from vos.files import read_json
from vos.hardware import Hardware, normalise
from vos.pixels.geometry import resize, scaled, size_of
from vos.pretrained import load_transformer, locate
from vos.sam.model import box_prompts, load_sam, require_side


def _fold_norms(model: Any) -> None:
    """Merge each frozen batch norm into the convolution before it, which spares two passes over every map."""
    for parent in list(model.modules()):
        for (_, conv), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(parent, name, nn.Identity())


@lru_cache(maxsize=1)
def _load_detector(name: str, hardware: Hardware) -> Any:
    from transformers import AutoModelForObjectDetection

    model = load_transformer(AutoModelForObjectDetection, name)
    # Its relatives score each class by a sigmoid, and have no class for "nothing".
    kind = model.config.model_type
    require(kind == "detr", f"The detector {name} is a {kind}: name a plain DETR, such as facebook/detr-resnet-50.")
    _fold_norms(model)
    model.to(hardware.device, hardware.dtype, memory_format=torch.channels_last)
    # bf16 would round box edges to several pixels.
    model.bbox_predictor.float().register_forward_pre_hook(lambda _, inputs: (inputs[0].float(),))
    return model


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

    def __init__(self, name: str, size: int = 480, threshold: float = 0.5, most: int = 20) -> None:
        self.name, self.size, self.threshold, self.most = name, size, threshold, most

    def classes(self) -> list[str]:
        names = read_json(locate(self.name) / "config.json").get("id2label", {}).values()
        return [name for name in names if name != "N/A"]

    def load(self, hardware: Hardware) -> None:
        self.hardware, self.model = hardware, _load_detector(self.name, hardware)

    @torch.no_grad()
    def __call__(self, frame: np.ndarray) -> Detections:
        size = size_of(frame)
        image = resize(frame, scaled(size, min(self.size / min(size), 2.5 * self.size / max(size))))
        found = self.model(normalise(self.hardware.images(image)).to(self.hardware.dtype))
        chances = found.logits[0].float().softmax(-1).cpu()
        scores = 1 - chances[:, -1]
        boxes = box_convert(found.pred_boxes[0].float().cpu(), "cxcywh", "xyxy").clamp(0, 1)
        kept = nms(boxes, scores, 0.8)
        kept = kept[scores[kept] > self.threshold][: self.most]
        names = [self.model.config.id2label[label] for label in chances[kept, :-1].argmax(1).tolist()]
        return Detections(boxes[kept].numpy(), scores[kept].numpy(), np.array(names, str))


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
