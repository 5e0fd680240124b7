"""Checkpoints that describe their own network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from vos.errors import VosError, first_line, require
from vos.objectness.network import Architecture, ObjectnessNetwork
from vos.objectness.tensors import read_tensors

FORMAT = 1


def description(network: ObjectnessNetwork, **extra: Any) -> dict[str, Any]:
    """What a checkpoint holds under the key `vos`, beside Lightning's own entries."""
    return {"format": FORMAT, "architecture": asdict(network.architecture), **extra}


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    stored = read_tensors(Path(path))
    ours = isinstance(stored.get("vos"), dict) and "format" in stored["vos"] and "state_dict" in stored
    require(ours, f"{path} was not written by train.py: import a wider ResNet with model=wrn38 model.weights=FILE.")
    require(stored["vos"]["format"] <= FORMAT, f"{path} is from a newer release: upgrade to open it.")
    return stored


def weights_in(stored: dict[str, Any]) -> dict[str, Tensor]:
    return {key.removeprefix("network."): value for key, value in stored["state_dict"].items()}


def is_finite(network: nn.Module) -> bool:
    return all(weight.isfinite().all() for weight in network.parameters())


def load_network(path: str | Path) -> ObjectnessNetwork:
    stored = read_checkpoint(path)
    require("judge" not in stored["vos"], f"{path} is for the default seeder: give one from experiment=pascal.")
    try:
        network = ObjectnessNetwork(Architecture(**stored["vos"]["architecture"]))
        network.load_state_dict(weights_in(stored))
    except (RuntimeError, KeyError, TypeError, ValueError) as error:
        raise VosError(
            f"{path} does not fit the network that it describes ({first_line(error)}): train it again."
        ) from error
    require(is_finite(network), f"{path} holds weights that are not finite: use an earlier checkpoint.")
    return network
