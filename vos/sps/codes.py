"""256-bit ITQ codes (Gong and Lazebnik 2011) and Hamming search (section V-C).

faiss is imported where it is used, because loading it beside PyTorch can crash on macOS.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

BITS = 256


def principal_axes(centred: Tensor, count: int) -> Tensor:
    """Up to `count` leading principal axes [D, count] of centred vectors [N, D], the same on every call."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return torch.svd_lowrank(centred, min(count, *centred.shape), niter=1)[2]


@dataclass(frozen=True)
class Coder:
    mean: np.ndarray
    """float32 [D]"""
    projection: np.ndarray
    """float32 [D, BITS]"""

    @classmethod
    def fit(cls, descriptors: Tensor) -> "Coder":
        """Principal components, rotated so that taking signs loses least."""
        import faiss

        mean = descriptors.float().mean(0).cpu()
        centred = descriptors.float().cpu() - mean
        axes = principal_axes(centred, BITS)
        # Too few descriptors give fewer axes than bits. The rotation spreads those over all the bits.
        projection = np.pad(axes.numpy(), [(0, 0), (0, BITS - axes.shape[1])])
        itq = faiss.ITQMatrix(BITS)
        itq.max_iter = 10
        itq.train(centred.numpy() @ projection)
        return cls(mean.numpy(), itq.apply(projection))

    def __call__(self, descriptors: Tensor) -> np.ndarray:
        """uint8 [N, 32]"""
        mean, projection = (torch.from_numpy(array).to(descriptors.device) for array in (self.mean, self.projection))
        return np.packbits(((descriptors - mean) @ projection > 0).cpu().numpy(), axis=1)


def hamming(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Every distance between two sets of codes, [N, M]."""
    words = [np.ascontiguousarray(codes).view(np.uint64) for codes in (first, second)]
    return np.bitwise_count(words[0][:, None] ^ words[1]).sum(axis=2, dtype=np.int32)


def nearest(queries: np.ndarray, codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and positions of each query's nearest `codes`, [N, min(count, M)], on a GPU if faiss has one."""
    import faiss

    on_gpu = 1 < count <= 2048 and faiss.get_num_gpus() > 0
    index = faiss.GpuIndexBinaryFlat(_gpu_resources(), BITS) if on_gpu else faiss.IndexBinaryFlat(BITS)
    index.add(codes)
    return index.search(queries, min(count, len(codes)))


@cache
def _gpu_resources() -> Any:
    import faiss

    return faiss.StandardGpuResources()
