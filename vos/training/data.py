"""Loading and augmenting training examples."""

import math
import os
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, Dataset, Sampler

from vos.datasets.examples import Example, Split
from vos.errors import VosError, require_count
from vos.objectness.views import GAMMA_RANGE, SCALE_RANGE
from vos.pixels.geometry import resize, resize_labels, size_of, with_short_side
from vos.video.masks import VOID

Sample = dict[str, Any]
Key = tuple[int, int, int]
"""An example's index, the epoch, and its place in that epoch's order over all ranks."""


class Keys(Sampler[Key]):
    """One rank's share of an epoch. Ranks get equally many, so the last few places may repeat examples."""

    def __init__(self, count: int, rank: int, ranks: int, seed: int | None, epoch: int = 0) -> None:
        self.count, self.seed, self.epoch = count, seed, epoch
        self.places = range(rank, math.ceil(count / ranks) * ranks, ranks)
        self.done: dict[int, int] = {}
        """How many places of an epoch a resumed run has behind it."""

    @classmethod
    def of(cls, trainer: pl.Trainer, count: int, seed: int | None, batch_size: int) -> "Keys":
        """With a `seed`, for training. Lightning resumes its count of batches, but starts the loader afresh."""
        keys = cls(count, trainer.global_rank, trainer.world_size, seed, trainer.current_epoch)
        batches: Any = trainer.fit_loop.epoch_loop.batch_progress
        if seed is not None and not batches.is_last_batch:
            keys.done[trainer.current_epoch] = batches.current.processed * batch_size
        return keys

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Key]:
        order = np.arange(self.count)
        if self.seed is not None:
            np.random.default_rng([self.seed, self.epoch]).shuffle(order)
        left = self.places[self.done.get(self.epoch, 0) :]
        return ((int(order[place % self.count]), self.epoch, place) for place in left)


class Samples(Dataset):
    def __init__(self, samples: list[Sample]) -> None:
        self.samples = samples

    def __getitem__(self, key: Key) -> Sample:
        index, _, place = key
        return self.samples[index] | {"repeat": place >= len(self.samples)}


def augmentation(crop: int) -> Any:
    """OnAVOS's: scale, flip and gamma, then a square crop."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it contacts PyPI
    import albumentations as A

    return A.Compose(
        [
            A.RandomScale((SCALE_RANGE[0] - 1, SCALE_RANGE[1] - 1), p=1),
            A.RandomCrop(crop, crop, pad_if_needed=True, pad_position="random", fill=128, fill_mask=VOID),
            A.HorizontalFlip(),
            A.RandomGamma((100 * GAMMA_RANGE[0], 100 * GAMMA_RANGE[1]), p=1),
        ]
    )


class Examples(Dataset):
    """Augmented crops or, without `crop`, whole images with full-size masks for validation.

    An augmentation is seeded by its key alone, so it differs across workers, ranks and epochs, and repeats under one
    seed whatever the number of workers.
    """

    def __init__(self, examples: list[Example], size: int | None, crop: int | None, seed: int) -> None:
        self.examples, self.size, self.seed = examples, size, seed
        self.augment = augmentation(crop) if crop else None

    def __getitem__(self, key: Key) -> dict[str, Any]:
        index, epoch, place = key
        try:
            image, labels = self.examples[index].load()
        except VosError as error:
            return {"error": str(error)}  # a worker's exception would reach the user wrapped in a traceback
        image = resize(image, with_short_side(size_of(image), self.size))
        if self.augment:
            self.augment.set_random_seed(int(np.random.SeedSequence([self.seed, epoch, place]).generate_state(1)[0]))
            augmented = self.augment(image=image, mask=resize_labels(labels, size_of(image)))
            image, labels = augmented["image"], augmented["mask"]
        return {"image": torch.tensor(image), "labels": torch.tensor(labels), "repeat": place >= len(self.examples)}


def _collate(items: list[dict[str, Any]]) -> dict[str, Any]:
    return next((item for item in items if "error" in item), None) or torch.utils.data.default_collate(items)


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)  # workers are the parallelism


class ObjectnessData(pl.LightningDataModule):
    """`size` is the short side that images are scaled to before augmentation; None leaves them as they are."""

    def __init__(
        self, split: Split, batch_size: int, crop: int, size: int | None, workers: int | None, seed: int
    ) -> None:
        super().__init__()
        require_count("loader.batch_size", batch_size)
        require_count("loader.crop", crop, 16)
        require_count("loader.size", 16 if size is None else size, 16)
        require_count("loader.workers", workers or 0, 0)
        self.split, self.batch_size, self.crop, self.size = split, batch_size, crop, size
        self.workers, self.seed = workers, seed

    def train_dataloader(self) -> DataLoader:
        return self._loader(self.split.train, self.crop, self.batch_size, self.seed)

    def val_dataloader(self) -> DataLoader:
        return self._loader(self.split.validation, None, 1, None)

    def on_before_batch_transfer(self, batch: dict[str, Any], dataloader_idx: int) -> dict[str, Any]:
        if "error" in batch:
            raise VosError(batch["error"])
        return batch

    def _loader(self, examples: list[Example], crop: int | None, batch_size: int, order: int | None) -> DataLoader:
        trainer = self.trainer
        assert trainer
        workers = self.workers
        if workers is None:
            # On a CPU the network needs every core, and loading is a hundredth of a step.
            on_cpu = trainer.strategy.root_device.type == "cpu"
            workers = 0 if on_cpu else min(8, (os.cpu_count() or 1) // trainer.num_devices)
        return DataLoader(
            Examples(examples, self.size, crop, self.seed),
            batch_size,
            sampler=Keys.of(trainer, len(examples), order, batch_size),
            num_workers=workers,
            collate_fn=_collate,
            worker_init_fn=_start_worker,
            pin_memory=trainer.strategy.root_device.type == "cuda",
            persistent_workers=workers > 0,
        )
