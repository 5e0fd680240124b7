"""Checkpoints that describe their own network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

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


def load_network(path: str | Path) -> ObjectnessNetwork:
    stored = read_checkpoint(path)
    try:
        network = ObjectnessNetwork(Architecture(**stored["vos"]["architecture"]))
        network.load_state_dict({key.removeprefix("network."): value for key, value in stored["state_dict"].items()})
    except (RuntimeError, KeyError, TypeError, ValueError) as error:
        raise VosError(
            f"{path} does not fit the network that it describes ({first_line(error)}): train it again."
        ) from error
    require(network.is_finite(), f"{path} holds weights that are not finite: use an earlier checkpoint.")
    return network
