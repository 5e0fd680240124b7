"""CUDA graphs. A pass over one window is hundreds of tiny kernels, which take longer to launch than to run."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vos.engines.base import Passes

PLAIN_CALLS = 2  # a shape that is seldom seen is not worth recording


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: Sequence[Tensor]


class Replay:
    """Calls a pass. On CUDA it records a graph for each shape that keeps coming, and launches that instead."""

    def __init__(self, network: Passes) -> None:
        self.network = network
        self._calls: Counter[Hashable] = Counter()
        self._recordings: dict[Hashable, _Recording] = {}
        self._lock = threading.Lock()  # the graphs share their scratch memory

    def __call__(self, name: str, *inputs: Tensor) -> Sequence[Tensor]:
        function, key = getattr(self.network, name), (name, *(tensor.shape for tensor in inputs))
        self._calls[key] += 1
        if not inputs[0].is_cuda or name not in self.network.recorded or self._calls[key] <= PLAIN_CALLS:
            return function(*inputs)
        with self._lock, torch.cuda.device(inputs[0].device):
            with torch.inference_mode():
                if key not in self._recordings:
                    self._recordings[key] = self._record(function, [tensor.clone() for tensor in inputs])
                recording = self._recordings[key]
                for slot, tensor in zip(recording.inputs, inputs, strict=True):
                    slot.copy_(tensor)
            recording.graph.replay()
            return [tensor.clone() for tensor in recording.outputs]

    def _record(self, function: Callable[..., Sequence[Tensor]], inputs: list[Tensor]) -> _Recording:
        if not self._recordings:
            self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        function(*inputs)  # libraries set themselves up for each thread, which they cannot do while recording
        graph = torch.cuda.CUDAGraph()
        # Nothing else may run on this stream. cuBLAS would get a workspace outside the pool, and Lightning frees those.
        with torch.cuda.stream(self._stream):
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                return _Recording(graph, inputs, function(*inputs))
            finally:
                graph.capture_end()
