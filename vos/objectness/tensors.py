"""Reading PyTorch files without running anything that is in them."""

from pathlib import Path
from typing import Any

import torch

from vos.errors import VosError, require


def read_tensors(path: Path) -> dict[str, Any]:
    require(
        path.is_file(), f"The checkpoint {path} does not exist: name a file, as in runs/pascal/checkpoints/best.ckpt."
    )
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # damage can surface as nearly any exception
        raise VosError(
            f"{path} is damaged, or holds more than tensors and plain values: copy or train it again."
        ) from error
    require(isinstance(stored, dict), f"{path} is not a checkpoint: name one that train.py wrote.")
    return stored
