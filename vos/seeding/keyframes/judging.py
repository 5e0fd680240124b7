"""The judge's verdict on one frame of a stretch."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from vos.objectness.judge import OBJECT, SUBJECT, Judge, features_of, quantised
from vos.pixels.cues import Background, cues
from vos.pixels.flow import Flow, magnitude, pixel_grid
from vos.pixels.geometry import resize, size_of
from vos.pixels.window import Window
from vos.sam.encoder import Encoding
from vos.sam.model import Sam
from vos.seeding.keyframes.keyframe import Keyframe
from vos.seeding.keyframes.rules import Rules


@dataclass(frozen=True)
class Judging:
    judge: Judge
    trunk: Sam
    flow: Flow
    size: int
    rules: Rules

    def __call__(self, frames: Sequence[np.ndarray], position: int, background: Background, index: int) -> Keyframe:
        """`frames[position]` with the judge's maps, and no candidates yet."""
        encoding, maps, velocity = self._read(frames, position, background)
        if self.rules.faint < maps[SUBJECT].max() < self.rules.sure:
            self._look_closer(frames, position, maps)
        subject = maps[SUBJECT]
        preference = self._preference(subject, magnitude(velocity))
        return Keyframe(index, frames[position], encoding, velocity, maps[OBJECT], subject, subject, preference)

    @torch.no_grad()
    def _read(
        self, frames: Sequence[np.ndarray], position: int, background: Background
    ) -> tuple[Encoding, np.ndarray, np.ndarray]:
        encoding, hardware = self.trunk.encode(resize(frames[position], (self.size, self.size))), self.trunk.hardware
        motion, velocity = cues(frames, position, background, self.flow, (self.size // 4,) * 2)
        inputs = quantised(torch.from_numpy(motion).to(hardware.device)).permute(1, 2, 0)[None]
        return encoding, self.judge(features_of(encoding), inputs)[0].sigmoid().cpu().numpy(), velocity

    def _look_closer(self, frames: Sequence[np.ndarray], position: int, maps: np.ndarray) -> None:
        """An object of a dozen pixels fills one cell, and leaves only a faint peak. Judge that part again, enlarged."""
        grid, full = size_of(maps[0]), size_of(frames[position])
        peak, reach = np.array(np.unravel_index(maps[SUBJECT].argmax(), grid))[::-1], grid[0] / self.rules.zoom / 2
        cells = Window.around(grid, np.concatenate([peak - reach, peak + reach]), 0)
        left, top, right, bottom = np.round(np.divide(cells.box, grid[0]) * np.tile(full[::-1], 2)).astype(int)
        crops = [frame[top : max(bottom, top + 1), left : max(right, left + 1)] for frame in frames]
        for ours, closer in zip(maps, self._read(crops, position, Background.over(crops))[1], strict=True):
            ours[cells.area] = np.maximum(ours[cells.area], resize(cv2.dilate(closer, None), cells.size))

    def _preference(self, subject: np.ndarray, speed: np.ndarray) -> np.ndarray:
        """Whoever films keeps the subject near the middle, and it is seldom the slowest of what moves."""
        pace = np.minimum(speed / (np.quantile(speed[subject >= min(0.5, subject.max())], 0.9) + 1), 1)
        offsets = (pixel_grid(size_of(speed)) + 0.5) / len(speed) - 0.5
        middle = np.exp(-self.rules.centring * np.square(offsets).sum(axis=2))
        return middle * (self.rules.slow + pace) / (self.rules.slow + 1)
