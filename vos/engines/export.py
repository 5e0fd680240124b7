"""From a torch module's passes to ONNX models with 8-bit linear layers, for inputs of any size."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZipFile

import torch
from torch import Tensor, nn

from vos.engines.base import Passes
from vos.files import atomic
from vos.hardware import has_vnni

log = logging.getLogger(__name__)
OPSET = 20  # the first with GELU


class _Pass(nn.Module):
    def __init__(self, network: Passes, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(getattr(self.network, self.name)(*inputs))


@torch.no_grad()
def export(network: Passes, path: Path) -> None:
    """Write an archive with one model for each pass."""
    log.info("Compiling a network for this processor. Later runs reuse it.")
    with atomic(path) as partial, ZipFile(partial, "w") as archive, TemporaryDirectory(dir=path.parent) as folder:
        model = Path(folder, "pass.onnx")
        for name, inputs in network.examples().items():
            _trace(_Pass(network, name).eval(), inputs, model)
            if name in network.quantised:
                _quantise(model, network.exact)
            archive.write(model, name)


def _quantise(path: Path, exact: tuple[str, ...]) -> None:
    """Activations are scaled as they come, so no pictures are needed to calibrate."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    root, model = logging.getLogger(), onnx.load(path)
    spared = [node.name for node in model.graph.node if any(name in node.name for name in exact)]
    with patch.object(root, "handlers", [logging.NullHandler()]):  # it gives advice through the root logger
        quantize_dynamic(
            model, path, ["MatMul"], per_channel=True, reduce_range=not has_vnni(), nodes_to_exclude=spared
        )


def _trace(module: nn.Module, inputs: Sequence[Tensor], path: Path) -> None:
    axes = {f"input{number}": list(range(tensor.ndim)) for number, tensor in enumerate(inputs)}
    with warnings.catch_warnings(action="ignore"):
        # Tracing takes seconds, where torch.export takes minutes to reason about windows of any size.
        torch.onnx.export(
            module, tuple(inputs), path, input_names=list(axes), dynamic_axes=axes, opset_version=OPSET, dynamo=False
        )
