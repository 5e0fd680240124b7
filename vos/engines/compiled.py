"""Passes compiled for ONNX Runtime. Such a model loads without transformers, and runs with no compiler."""

import os
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import torch
from torch import Tensor

from vos.cache import cached
from vos.engines.base import Passes
from vos.hardware import has_vnni

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
import onnxruntime


class Compiled:
    """`source` names the network and its weights, and `code` is its fingerprint. Its passes share one cache entry."""

    def __init__(self, build: Callable[[], Passes], source: list[str], code: str) -> None:
        def write(path: Path) -> None:
            from vos.engines.export import export

            export(build(), path)

        key = source, has_vnni(), [metadata.version(name) for name in ("onnxruntime", "transformers")]
        self._archive, self._session = ZipFile(cached("engines", key, ".zip", write, code)), cache(self._load)

    def __call__(self, name: str, *inputs: Tensor) -> list[Tensor]:
        feed = {f"input{number}": tensor.contiguous().numpy() for number, tensor in enumerate(inputs)}
        return [torch.from_numpy(output) for output in self._session(name).run(None, feed)]

    def _load(self, name: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
        options.enable_cpu_mem_arena = False  # each pass would keep its largest call's memory for ever
        options.add_session_config_entry("session.force_spinning_stop", "1")  # other passes need the cores next
        return onnxruntime.InferenceSession(self._archive.read(name), options, ["CPUExecutionProvider"])
