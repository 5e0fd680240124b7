"""Our forward passes against transformers' own, in fp32."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForObjectDetection, Sam2VideoModel

from vos.hardware import Hardware, normalise
from vos.pixels.geometry import resize
from vos.pretrained import load_transformer
from vos.sam.encoder import attend
from vos.sam.memory import Recall
from vos.sam.model import Sam, box_prompts
from vos.seeding.detr import DetrPasses

NAME, SIDE = "facebook/sam2.1-hiera-tiny", 256


@pytest.fixture(scope="module")
def sam():
    return Sam(NAME, Hardware.on(torch.device("cpu"), 32))


@pytest.fixture(scope="module")
def stock():
    from benchmarks.stock import resized

    return resized(load_transformer(Sam2VideoModel, NAME), SIDE)


def pixels(sam, frame):
    return normalise(sam.hardware.images(resize(frame, (SIDE, SIDE)))).contiguous()


def test_masks_from_a_box(sam, stock, bunny):
    box = np.array([[0.1, 0.15, 0.55, 0.85]])
    ours = sam.decode(sam.encode(resize(bunny[0], (SIDE, SIDE))), *box_prompts(box))
    corners = torch.tensor(box[None] * SIDE - 0.5, dtype=torch.float32)
    theirs = stock._single_frame_forward(pixel_values=pixels(sam, bunny[0]), input_boxes=corners)
    assert torch.allclose(ours.quality[0, 1:], theirs.iou_scores[0, 0], atol=1e-3)
    assert torch.allclose(ours.logits[0, 1 + ours.quality[0, 1:].argmax()], theirs.pred_masks[0, 0], atol=0.01)


def test_tracking_from_memory(sam, stock, bunny):
    from benchmarks.stock import track

    encodings = [sam.encode(resize(frame, (SIDE, SIDE))) for frame in bunny[:3]]
    rough = sam.decode(encodings[0], *box_prompts(np.array([[0.17, 0.15, 0.55, 0.85]]))).logits[0, 0].numpy()
    mask = (resize(rough, (SIDE, SIDE)) > 0).astype(np.float32)
    theirs = list(track(stock, [resize(frame, (SIDE, SIDE)) for frame in bunny[:3]], mask))
    recall = Recall(sam)
    seed = recall.seed(encodings[0], mask)
    second = recall.read(encodings[1], [(0, seed)])
    third = recall.read(encodings[2], [(0, seed), (1, recall.remember(encodings[1], second))], [second.pointer])
    for ours, expected in zip((second, third), theirs[1:], strict=True):
        assert np.abs(ours.logits.numpy() - expected).mean() < 0.02


def test_the_detector_gives_what_it_gives_with_its_norms_apart(sam, bunny):
    name, image = "facebook/detr-resnet-50", torch.tensor(resize(bunny[0], (SIDE, SIDE)))
    detector = DetrPasses(name, sam.hardware)
    assert not [layer for layer in detector.modules() if "BatchNorm" in type(layer).__name__]
    chances, boxes = detector.detect(image[None])
    theirs = load_transformer(AutoModelForObjectDetection, name)(pixels(sam, bunny[0]))
    assert torch.allclose(boxes, theirs.pred_boxes[0], atol=1e-3)
    assert torch.allclose(chances, theirs.logits[0].softmax(1), atol=0.002)


def test_attention_in_bf16_matches_the_fused_kernel():
    inputs = torch.randn(3, 1, 4, 1200, 32, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(attend(*inputs.bfloat16()).float(), attend(*inputs), atol=0.02)
