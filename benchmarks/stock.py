"""The yardstick: transformers' SAM 2.1-tiny video model, as it comes."""

import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import torch

from benchmarks.common import DEMO, Bench
from vos.hardware import Hardware, keep_freed_memory, normalise, pick_device
from vos.pixels.geometry import resize
from vos.pretrained import load_transformer
from vos.video.file import VideoFile

NAME = "facebook/sam2.1-hiera-tiny"
# Its memory holds seven frames, and 16 small summaries. A GPU plans its attention anew for each count of those.
WARM_UP, TIMED = (17, 30) if torch.cuda.is_available() else (7, 5)


def resized(model: Any, side: int) -> Any:
    """The same weights, set up for inputs of this side."""
    config = model.config
    config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
    config.prompt_encoder_config.image_size = side
    other = type(model)(config)
    other.load_state_dict(model.state_dict())
    return other.eval().requires_grad_(False)


def load(side: int = 1024, name: str = NAME, precision: str = "auto") -> Any:
    """By default in this machine's faster precision, and with the allocator setting that our own runs have."""
    from transformers import Sam2VideoModel

    keep_freed_memory()
    hardware, model = Hardware.on(pick_device(), precision), load_transformer(Sam2VideoModel, name)
    return (model if side == model.image_size else resized(model, side)).to(hardware.device, hardware.dtype)


def track(model: Any, frames: Iterable[np.ndarray], mask: np.ndarray) -> Iterator[np.ndarray]:
    """Low-resolution logits for each frame, from the first one's float `mask`."""
    from transformers import Sam2VideoInferenceSession

    hardware, square = Hardware(model.device, model.dtype), (model.image_size,) * 2
    session = Sam2VideoInferenceSession(
        inference_device=model.device, inference_state_device=model.device, dtype=model.dtype
    )
    given = torch.from_numpy(resize(mask, square) > 0.5).float()[None, None]
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, given)
    session.obj_with_new_inputs = [1]
    for frame in frames:
        pixels = normalise(hardware.images(resize(frame, square))).contiguous()[0]
        yield model(session, frame=pixels).pred_masks[0, 0].float().cpu().numpy()


@cache
def seconds_a_frame(bench: Bench, side: int = 1024, name: str = NAME) -> float:
    """With its memory full. Its time does not depend on what it tracks, so the mask is a central box."""
    mask = np.zeros((4, 4), np.float32)
    mask[1:3, 1:3] = 1
    masks = track(load(side, name), list(VideoFile(DEMO).read(range(WARM_UP + TIMED))), mask)
    for _ in islice(masks, WARM_UP):
        pass
    began = time.perf_counter()
    timed = len(list(masks))
    return (time.perf_counter() - began) / timed
