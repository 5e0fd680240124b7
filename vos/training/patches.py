"""What the networks that correct masks share in training: patches of their evidence, stored for each video."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytorch_lightning as pl
import torch
import torch.nn.functional as F
from timm.optim import Muon
from torch import Tensor, nn
from torch.utils.data import DataLoader

from vos.cache import cached
from vos.datasets.examples import Example, FrameExample, Split
from vos.errors import require, require_count
from vos.files import atomic
from vos.pixels.geometry import size_of
from vos.progress import progress
from vos.training.data import Keys, Samples
from vos.training.module import ScheduledModule


def patch_round(maps: np.ndarray, pixel: int, side: int, random: np.random.Generator) -> np.ndarray:
    """A square of `maps` [H, W, C] that holds the flat index `pixel`. Smaller maps are padded."""
    corner = np.unravel_index(pixel, size_of(maps)) - random.integers(side // 5, side * 4 // 5, 2)
    top, left = np.clip(corner, 0, np.maximum(np.subtract(size_of(maps), side), 0))
    patch = maps[top : top + side, left : left + side]
    return np.pad(patch, [*((0, side - length) for length in size_of(patch)), (0, 0)], mode="edge")


def filmed(picture: np.ndarray, noise: float, quality: int, random: np.random.Generator) -> np.ndarray:
    if noise:
        picture = cv2.convertScaleAbs(picture + noise * random.standard_normal((*size_of(picture), 1), np.float32))
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)


def _by_video(examples: list[Example]) -> list[list[FrameExample]]:
    frames = [one for one in examples if isinstance(one, FrameExample) and len(one.video) > 1]
    require(frames, "This network learns from videos: use data=davis2016, or data=folder with videos.")
    return [list(group) for _, group in groupby(frames, lambda one: one.video)]


class PatchData(pl.LightningDataModule):
    """`source` stands for the split's files, and for all else that shapes the patches."""

    def __init__(self, split: Split, source: object, seed: int, batch_size: int) -> None:
        super().__init__()
        require_count("loader.batch_size", batch_size)
        self.training, self.validation = _by_video(split.train), _by_video(split.validation)
        self.source, self.seed, self.batch_size = source, seed, batch_size

    def patches_of(self, examples: list[FrameExample], random: np.random.Generator) -> list[np.ndarray]:
        """uint8 [side, side, C] each, from one video's labelled frames. The last channel is the truth."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        """Each rank makes the patches of its share of the videos, and then maps them all."""
        trainer, videos = self.trainer, list(enumerate(self.training + self.validation))
        assert trainer
        ours = videos[trainer.global_rank :: trainer.world_size]
        with progress("Preparing the videos", len(ours), trainer.is_global_zero) as advance:
            for video in ours:
                self._file(*video)
                advance()
        self.patches = [torch.load(self._file(*video), weights_only=True, mmap=True) for video in videos]

    def train_dataloader(self) -> DataLoader:
        return self._loader(self.patches[: len(self.training)], self.seed)

    def val_dataloader(self) -> DataLoader:
        return self._loader(self.patches[len(self.training) :], None)

    def _loader(self, videos: list[Tensor], order: int | None) -> DataLoader:
        samples = [{"patch": patch} for patches in videos for patch in patches]
        require(samples, "No labelled object can be followed in these videos: give others, or more masks.")
        assert self.trainer
        keys = Keys.of(self.trainer, len(samples), order, self.batch_size)
        return DataLoader(Samples(samples), self.batch_size, sampler=keys)

    def _file(self, number: int, examples: list[FrameExample]) -> Path:
        return cached("samples", (self.source, self.seed, number), ".pt", partial(self._write, number, examples))

    def _write(self, number: int, examples: list[FrameExample], path: Path) -> None:
        patches = self.patches_of(examples, np.random.default_rng([self.seed, number]))
        with atomic(path) as unfinished, unfinished.open("wb") as file:
            torch.save(torch.from_numpy(np.array(patches)), file)


class PatchModule(ScheduledModule):
    """A patch's truth runs from 0 to 255. Each step mirrors or transposes its batch in another way."""

    def __init__(self, network: nn.Module, header: dict[str, Any], rate: float, weight_decay: float) -> None:
        super().__init__(network, header, rate)
        self.weight_decay = weight_decay

    def weights(self, patches: Tensor) -> Tensor | None:
        """How much each pixel counts, if not all the same."""
        return None

    def loss(self, batch: dict[str, Tensor]) -> Tensor:
        step = self.global_step
        patches = batch["patch"].flip([axis for axis in (1, 2) if step & axis]).transpose(1, 2 if step & 4 else 1)
        logits = self.network(patches[..., :-1].contiguous())
        return F.binary_cross_entropy_with_logits(logits, patches[..., -1] / 255, self.weights(patches))

    def validation_step(self, batch: dict[str, Tensor]) -> None:
        patches = batch["patch"]
        self.tally(self.network(patches[..., :-1].contiguous()) > 0, patches[..., -1] > 127, batch["repeat"])

    def configure_optimizers(self) -> Any:
        return Muon(self.parameters(), self.rate, self.weight_decay, momentum=0.92, nesterov=True)
