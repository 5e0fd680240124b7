"""Where the networks run, and in which precision."""

import ctypes
import platform
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from vos.errors import VosError, require

PRECISIONS = {"32": torch.float32, "bf16": torch.bfloat16, "int8": None, "auto": None}
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    compiled: bool = False
    """Whether SAM and the detector run compiled, SAM in 8 bits. The other networks always run in `dtype`."""

    @classmethod
    def on(cls, device: torch.device, precision: str | int = "auto") -> "Hardware":
        """`precision` is `32`, `bf16`, `int8`, or `auto`: int8 on a CPU, and elsewhere bf16 if that is native."""
        name = str(precision).removesuffix("-mixed").removesuffix("-true")
        require(name in PRECISIONS, f"trainer.precision={precision} is not known: use auto, int8, bf16 or 32.")
        require(name != "int8" or device.type == "cpu", "trainer.precision=int8 needs trainer.accelerator=cpu.")
        if dtype := PRECISIONS[name]:
            return cls(device, dtype)
        return cls(device, torch.bfloat16 if has_bf16(device) else torch.float32, device.type == "cpu")

    def autocast(self) -> torch.autocast:
        """Mixed precision, for networks whose weights stay in fp32 because they learn."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def images(self, frames: np.ndarray) -> torch.Tensor:
        """uint8 RGB [H, W, 3] or [B, H, W, 3] as fp32 [B, 3, H, W] in 0..1, channels last, on the device."""
        batch = torch.tensor(np.ascontiguousarray(frames), device=self.device).reshape(-1, *frames.shape[-3:])
        return batch.permute(0, 3, 1, 2) / 255


def pick_device(accelerator: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    wanted = {"auto": list(present), "gpu": ["cuda", "mps"]}.get(accelerator, [accelerator])
    for name in wanted:
        if present.get(name):
            return torch.device(name)
    choices = ", ".join(name for name, found in present.items() if found)
    raise VosError(f"trainer.accelerator={accelerator} is not available on this machine: use auto, {choices}.")


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Where it is emulated it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def has_vnni() -> bool:
    """Whether the CPU sums 8-bit products in 32 bits. Without that, weights keep to 7 bits lest they overflow."""
    return torch.cpu._is_vnni_supported()


def keep_freed_memory() -> None:
    """Have glibc reuse freed tensors. By default it returns them, and page faults take half of a network's time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def normalise(images: torch.Tensor, statistics: Sequence[Sequence[float]] | torch.Tensor = IMAGENET) -> torch.Tensor:
    """RGB [B, 3, H, W] in 0..1, standardised with each channel's mean and deviation."""
    mean, deviation = torch.as_tensor(statistics, dtype=images.dtype, device=images.device)[..., None, None]
    return (images - mean) / deviation
