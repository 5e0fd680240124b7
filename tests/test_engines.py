"""The compiled 8-bit networks against PyTorch in fp32, at sizes that they were not traced with."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from tests.clips import ROOT
from vos.errors import VosError
from vos.hardware import Hardware
from vos.pixels.geometry import box_iou, iou, resize
from vos.sam.memory import Recall
from vos.sam.model import Sam, box_prompts, load_sam
from vos.seeding.instances import Detector

NAME = "facebook/sam2.1-hiera-tiny"
COMPILED, PLAIN = (Hardware.on(torch.device("cpu"), precision) for precision in ("int8", 32))
BOXES = np.array([[0.17, 0.15, 0.55, 0.85], [0.06, 0.61, 0.2, 0.82]])


def masks_of(sam, frames, side):
    """Of two boxes, and then of the first one on the next frames."""
    recall, (first, *others) = Recall(sam), (sam.encode(resize(frame, (side, side))) for frame in frames)
    found = list(sam.decode(first, *box_prompts(BOXES)).logits[:, 0])
    memories, pointers = [(0, recall.seed(first, (resize(found[0].numpy(), (side, side)) > 0) * np.float32(1)))], []
    for encoding in others:
        reading = recall.read(encoding, memories, pointers)
        memories.append((len(memories), recall.remember(encoding, reading)))
        found.append(reading.logits)
        pointers.append(reading.pointer)
    return [logits.numpy() > 0 for logits in found]


@pytest.mark.parametrize("side", [160, 224, 416])
def test_compiled_sam_gives_the_same_masks(side, bunny):
    ours, true = (masks_of(sam, bunny[:3], side) for sam in (load_sam(NAME, COMPILED), Sam(NAME, PLAIN)))
    assert all(mask.any() for mask in true) and np.mean(list(map(iou, ours, true))) > 0.95


@pytest.mark.parametrize("size", [(333, 500), (480, 270)])
def test_the_compiled_detector_gives_the_same_boxes(size, data):
    from vos.video.images import read_image

    frame, found = resize(read_image(data / "DAVIS/JPEGImages/480p/horsejump-high/00020.jpg"), size), []
    for hardware in (COMPILED, PLAIN):
        detector = Detector("facebook/detr-resnet-50", min(size), most=8)
        detector.load(hardware)
        found.append(detector(frame))
    ours, true = (one.boxes[one.names == "horse"][0] for one in found)
    assert box_iou(1000 * ours, 1000 * true) > 0.9


def test_a_cpu_compiles_unless_told_otherwise_and_a_gpu_cannot():
    assert Hardware.on(torch.device("cpu")) == COMPILED and COMPILED.compiled and not PLAIN.compiled
    with pytest.raises(VosError, match=r"needs trainer\.accelerator=cpu"):
        Hardware.on(torch.device("cuda"), "int8")


def test_a_run_with_its_compiled_models_imports_no_slow_library(bunny_clip, cli, tmp_path):
    words = [f"input={bunny_clip}", "preset=fast", "end=2", "trainer.accelerator=cpu"]
    assert cli("infer", *words, "output=first")[0] == 0
    command = [sys.executable, "-X", "importtime", ROOT / "infer.py", *words, "output=second"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"transformers", "timm", "torchvision", "pytorch_lightning", "kornia", "scipy", "onnx"}
