"""256-bit ITQ codes (Gong and Lazebnik 2011) and Hamming search (section V-C).

On macOS faiss brings a second OpenMP runtime, which aborts a process that has PyTorch's. NumPy does its work there.
"""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

BITS = 256
ITQ_STEPS = 10
USE_FAISS = sys.platform != "darwin"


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
        mean = descriptors.float().mean(0).cpu()
        centred = descriptors.float().cpu() - mean
        axes = principal_axes(centred, BITS)
        # Too few descriptors give fewer axes than bits. The rotation spreads those over all the bits.
        projection = np.pad(axes.numpy(), [(0, 0), (0, BITS - axes.shape[1])])
        return cls(mean.numpy(), _rotated(projection, centred.numpy() @ projection))

    def __call__(self, descriptors: Tensor) -> np.ndarray:
        """uint8 [N, 32]"""
        mean, projection = (torch.from_numpy(array).to(descriptors.device) for array in (self.mean, self.projection))
        return np.packbits(((descriptors - mean) @ projection > 0).cpu().numpy(), axis=1)


def _rotated(projection: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`projection` [D, BITS] with the rotation that ITQ finds for the projected `points` [N, BITS]."""
    if USE_FAISS:
        import faiss

        itq = faiss.ITQMatrix(BITS)
        itq.max_iter = ITQ_STEPS
        itq.train(points)
        return itq.apply(projection)
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((BITS, BITS), np.float32))[0]
    for _ in range(ITQ_STEPS):
        left, _, right = np.linalg.svd(points.T @ np.sign(points @ rotation))
        rotation = left @ right
    return projection @ rotation


def hamming(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Every distance between two sets of codes, [N, M]."""
    words = [np.ascontiguousarray(codes).view(np.uint64) for codes in (first, second)]
    return np.bitwise_count(words[0][:, None] ^ words[1]).sum(axis=2, dtype=np.int32)


def nearest(queries: np.ndarray, codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances and positions of each query's nearest `codes`, [N, min(count, M)], on a GPU if faiss has one."""
    if not USE_FAISS:
        distances = hamming(queries, codes)
        positions = np.argsort(distances, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(distances, positions, axis=1), positions
    import faiss

    on_gpu = 1 < count <= 2048 and faiss.get_num_gpus() > 0
    index = faiss.GpuIndexBinaryFlat(_gpu_resources(), BITS) if on_gpu else faiss.IndexBinaryFlat(BITS)
    index.add(codes)
    return index.search(queries, min(count, len(codes)))


def nearest_vectors(queries: np.ndarray, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same for float32 vectors, with squared distances."""
    if not USE_FAISS:
        distances, positions = torch.cdist(torch.tensor(queries), torch.tensor(vectors)).topk(count, largest=False)
        return distances.square().numpy(), positions.numpy()
    import faiss

    return faiss.knn(queries, vectors, count)


@cache
def _gpu_resources() -> Any:
    import faiss

    return faiss.StandardGpuResources()
