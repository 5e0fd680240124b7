"""The judge's training set. SAM's pass costs far more than the judge's, so each sample is made once and cached."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from vos.cache import cached
from vos.datasets.examples import Example, FrameExample, Split
from vos.errors import require, require_count
from vos.files import atomic
from vos.hardware import Hardware, keep_freed_memory
from vos.objectness.judge import features_of, quantised
from vos.pixels.cues import Background, cues
from vos.pixels.flow import InverseSearchFlow
from vos.pixels.geometry import resize
from vos.progress import progress
from vos.sam.model import load_sam, require_side
from vos.training.data import Keys, Sample, Samples
from vos.training.judge.composing import Composer, Frames, whole_objects
from vos.training.judge.scene import MOVING, STILL, Chances
from vos.video.masks import VOID

SHARD = 20  # pictures in one cache entry
DONORS = 12  # examples whose objects a shard pastes
DREAM, VIEW, WATCH, DECOY = range(4)


@dataclass(frozen=True)
class Shard:
    validation: bool
    kind: int
    number: int
    pictures: int

    @property
    def real(self) -> bool:
        return self.kind == VIEW


@dataclass(frozen=True)
class Recipe:
    """`conf/model/judge.yaml` explains the settings."""

    size: int
    batch_size: int
    dreams: int
    motions: int
    views: int
    watches: int
    decoys: int
    validation: int
    photo_epochs: int
    chances: dict[str, float]
    watching: dict[str, float]
    decoying: dict[str, float]

    def __post_init__(self) -> None:
        require_side("loader.size", self.size)
        for least, keys in enumerate(("dreams views watches decoys", "batch_size motions validation")):
            for key in keys.split():
                require_count(f"loader.{key}", getattr(self, key), least)


class JudgeData(pl.LightningDataModule):
    """`source` is a fingerprint of the split's files."""

    def __init__(self, split: Split, source: str, sam: str, precision: str, seed: int, recipe: Recipe) -> None:
        super().__init__()
        self.split, self.source, self.sam, self.precision = split, source, sam, precision
        self.seed, self.recipe = seed, recipe
        require(self._shards(False), "There is nothing to train on: raise loader.dreams.")

    def setup(self, stage: str) -> None:
        """Each rank makes its share of the shards, and then maps them all."""
        trainer = self.trainer
        assert trainer
        keep_freed_memory()
        cv2.setNumThreads(torch.get_num_threads())
        self.hardware = Hardware.on(trainer.strategy.root_device, self.precision)
        shards = self._shards(True) + self._shards(False)
        ours = shards[trainer.global_rank :: trainer.world_size]
        with progress("Composing samples", len(ours), trainer.is_global_zero) as advance:
            for shard in ours:
                self._file(shard)
                advance()
        self.samples = {shard: torch.load(self._file(shard), weights_only=True, mmap=True) for shard in shards}

    def train_dataloader(self) -> DataLoader:
        assert self.trainer
        early = self.recipe.dreams and self.trainer.current_epoch < self.recipe.photo_epochs
        return self._loader([shard for shard in self._shards(False) if not (early and shard.real)], self.seed)

    def val_dataloader(self) -> DataLoader:
        return self._loader(self._shards(True), None)

    def _loader(self, shards: list[Shard], order: int | None) -> DataLoader:
        trainer, samples = self.trainer, [sample for shard in shards for sample in self.samples[shard]]
        assert trainer
        keys = Keys.of(trainer, len(samples), order, self.recipe.batch_size)
        return DataLoader(Samples(samples), self.recipe.batch_size, sampler=keys)

    def _examples(self, validation: bool, real: bool) -> list[Example]:
        """Frames for real footage. Photos for dreams, or frames if there are none."""
        examples = self.split.validation if validation else self.split.train
        return [one for one in examples if isinstance(one, FrameExample) == real] or ([] if real else examples)

    def _shards(self, validation: bool) -> list[Shard]:
        counts = {
            DREAM: self.recipe.dreams,
            VIEW: self.recipe.views,
            WATCH: self.recipe.watches,
            DECOY: self.recipe.decoys,
        }
        if not self._examples(validation, True):
            counts[DREAM] += counts.pop(VIEW)
        if validation:
            counts = {kind: self.recipe.validation for kind, count in counts.items() if count}
        return [
            Shard(validation, kind, start // SHARD, min(SHARD, count - start))
            for kind, count in counts.items()
            for start in range(0, count, SHARD)
        ]

    def _chances(self, shard: Shard) -> dict[str, float]:
        return self.recipe.chances | {WATCH: self.recipe.watching, DECOY: self.recipe.decoying}.get(shard.kind, {})

    def _file(self, shard: Shard) -> Path:
        key = (
            self.source,
            self.sam,
            self.hardware.dtype,
            self.hardware.compiled,
            self.seed,
            self.recipe.size,
            self.recipe.motions,
            self._chances(shard),
            asdict(shard),
        )
        return cached("samples", key, ".pt", partial(self._write, shard))

    def _write(self, shard: Shard, path: Path) -> None:
        random = np.random.default_rng([self.seed, shard.validation, shard.kind, shard.number])
        examples = self._examples(shard.validation, shard.real)
        order = np.random.default_rng(self.seed).permutation(len(examples))  # so that every example has its turn
        kinds = [self._examples(shard.validation, real) or examples for real in (False, False, True)]
        donors = (kind[random.integers(len(kind))] for kind in kinds * (DONORS // len(kinds)))
        composer = Composer(
            Chances(**self._chances(shard)), [one for donor in donors for one in whole_objects(donor)], random
        )
        samples = []
        for place in range(shard.number * SHARD, shard.number * SHARD + shard.pictures):
            example = examples[order[place % len(order)]]
            real = shard.real and isinstance(example, FrameExample)
            clips = [composer.footage(example)] if real else composer.dreams(example, self.recipe.motions)  # type: ignore[arg-type]
            picture = resize(clips[0][clips[0].labelled], (self.recipe.size, self.recipe.size))
            encoding = load_sam(self.sam, self.hardware).encode(picture)
            shared = {
                "features": [level[0].cpu() for level in features_of(encoding)],
                "picture": torch.from_numpy(resize(picture, (self.recipe.size // 4,) * 2)),
            }
            samples += [shared | self._motion_and_targets(clip, shard.real) for clip in clips]
        with atomic(path) as unfinished, unfinished.open("wb") as file:
            torch.save(samples, file)

    def _motion_and_targets(self, frames: Frames, real: bool) -> Sample:
        """`targets` and their `weights` are [2, h, w], from 0 to 255."""
        grid, truth = (self.recipe.size // 4,) * 2, frames.clip.truth()
        maps, _ = cues(frames, frames.labelled, Background.over(frames), InverseSearchFlow(), grid)
        objects, known = np.isin(truth, (STILL, MOVING)), truth != VOID
        # A video's masks leave its still objects out, so they say nothing about the rest of the frame.
        planes = objects, truth == MOVING, objects if real else known, known
        small = np.array([cv2.resize(plane * np.float32(1), grid, interpolation=cv2.INTER_AREA) for plane in planes])
        targets, weights = (small[:2] / small[3].clip(min=1e-3)).clip(max=1), small[2:]
        return {
            "cues": quantised(torch.from_numpy(maps)).permute(1, 2, 0).contiguous(),
            "targets": torch.from_numpy(255 * targets).round().byte(),
            "weights": torch.from_numpy(255 * weights).round().byte(),
        }
