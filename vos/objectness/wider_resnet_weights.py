"""Importing the published PyTorch checkpoints of the wider ResNet-38.

Their tensors have identical shapes, so the wrong variant would load without complaint. The keys tell them apart.
"""

import re
from pathlib import Path

from torch import Tensor

from vos.errors import require
from vos.objectness.tensors import read_tensors
from vos.objectness.wider_resnet import WiderResNet38

CLASSIFIERS = ("classifier.", "fc8", "linear")
NORM_EPSILON = 1e-5


def _psa_name(layer: str) -> str:
    """What jiwoon-ahn/psa calls one of our layers."""
    if layer in {"stem", "norm"}:
        return {"stem": "conv1a", "norm": "bn7"}[layer]
    _, stage, block, kind, *position = layer.split(".")
    prefix = f"b{int(stage) + 2}" + (f"_{block}" if int(block) else "")
    branch = ("2a", "2b1", "2b2")[int(position[0])] if position else "1"
    return f"{prefix}.{'bn' if kind == 'norms' else 'conv'}_branch{branch}"


def _mapillary_name(layer: str) -> str:
    if layer in {"stem", "norm"}:
        return {"stem": "mod1.conv1", "norm": "bn_out"}[layer]
    _, stage, block, kind, *position = layer.split(".")
    part = f"convs.{'bn' if kind == 'norms' else 'conv'}{int(position[0]) + 1}" if position else "proj_conv"
    return f"mod{int(stage) + 2}.block{int(block) + 1}.{'bn1' if part == 'convs.bn1' else part}"


def _nvidia_name(layer: str) -> str:
    return re.sub(r"(bn\d|bn_out)$", r"\1.0", _mapillary_name(layer))


NAMES = {"a1": _psa_name, "a2": _nvidia_name, "a": _mapillary_name}


def import_weights(path: str | Path) -> WiderResNet38:
    """The variant that the file holds, with every one of its weights."""
    stored = read_tensors(Path(path))
    tensors: dict[str, Tensor] = {
        str(key).removeprefix("module."): value for key, value in stored.get("state_dict", stored).items()
    }
    variants = [variant for variant, name in NAMES.items() if f"{name('norm')}.running_mean" in tensors]
    require(
        variants, f"{path} is not a wider ResNet-38 from psa, NVIDIA or Mapillary: see docs/training.md for the files."
    )
    network = WiderResNet38(variants[0])
    state = network.state_dict()
    for key, ours in state.items():
        layer, _, kind = key.rpartition(".")
        theirs = f"{NAMES[network.variant](layer)}.{kind}"
        value = tensors.pop(theirs, None)
        if kind != "num_batches_tracked":
            require(value is not None, f"{path} lacks {theirs}: download the file again.")
            assert value is not None
            require(value.shape == ours.shape, f"{theirs} in {path} has the wrong shape: give a wider ResNet-38.")
            in_place_norm = network.variant == "a" and kind == "weight" and value.ndim == 1
            state[key] = value.abs() + NORM_EPSILON if in_place_norm else value
    extra = [key for key in tensors if not key.startswith(CLASSIFIERS)]
    require(not extra, f"{path} holds {', '.join(extra[:3])}, which a wider ResNet-38 lacks: give a plain one.")
    network.load_state_dict(state)
    return network
