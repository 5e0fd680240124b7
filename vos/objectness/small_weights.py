"""The weights of the small networks that ship with the package: a safetensors file, or a checkpoint of `train.py`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from vos.errors import VosError, first_line, require
from vos.files import atomic
from vos.objectness.checkpoint import FORMAT, read_checkpoint, weights_in

SUFFIX = ".safetensors"


@contextmanager
def reading(path: str | Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (SafetensorError, FileNotFoundError, RuntimeError, KeyError, TypeError, ValueError) as error:
        raise VosError(f"Cannot read {path} as {kind} ({first_line(error)}): copy or train it again.") from error


def read_weights(path: str | Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The header, and the weights."""
    if Path(path).suffix != SUFFIX:
        stored = read_checkpoint(path)
        return stored["vos"], weights_in(stored)
    with safe_open(path, "pt") as file:
        header, weights = json.loads(file.metadata()["vos"]), {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    require(header["format"] <= FORMAT, f"{path} is from a newer release: upgrade to open it.")
    return header, weights


def write_as_shipped(checkpoint: Path, kind: str) -> None:
    """Beside the `checkpoint`, as `<kind>.safetensors` in half precision."""
    header, weights = read_weights(checkpoint)
    halved = {key: (one.half() if one.ndim > 1 else one).contiguous() for key, one in weights.items()}
    with atomic(checkpoint.with_name(kind + SUFFIX)) as partial:
        partial.write_bytes(save(halved, {"vos": json.dumps({key: header[key] for key in ("format", kind)})}))
