"""Light that is brighter than an ordinary screen shows: HDR video and linear renders."""

from functools import cache

import cv2
import numpy as np
from av.video.reformatter import ColorTrc

HDR_CURVES = {ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67}
WHITE_NITS = 203  # BT.2408's reference white
HLG_PEAK_NITS, HLG_GAMMA = 1000, 1.2  # BT.2100's reference display
SDR_GAMMA = 2.4  # BT.1886
KNEE = 0.8  # of white; brighter light is rolled off instead of clipped
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
LEVELS = 1 << 16
BRIGHTEST = 8  # times white; the roll-off has reached the last level by then


def tone_mapped(signal: np.ndarray, curve: int, wide_gamut: bool) -> np.ndarray:
    """uint16 RGB [H, W, 3] in PQ or HLG, as uint8 BT.709."""
    light = cv2.LUT(signal, _light_of(curve))
    if wide_gamut:
        light = cv2.transform(light, BT2020_TO_BT709)
    # Roots spend the table's entries on the shadows, where the eye needs them.
    roots = cv2.sqrt(np.clip(light, 0, BRIGHTEST, out=light))
    return cv2.LUT((roots * np.float32((LEVELS - 1) / BRIGHTEST**0.5)).astype(np.uint16), _levels_of_roots())


def srgb_of(light: np.ndarray) -> np.ndarray:
    """Linear light, in which 1 is white, as float32 sRGB from 0 to 1."""
    light = _rolled_off(np.maximum(light, 0))
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055).astype(np.float32)


def _rolled_off(light: np.ndarray) -> np.ndarray:
    """Unchanged up to the knee, and from there a Reinhard curve that nears 1."""
    return np.where(light <= KNEE, light, 1 - (1 - KNEE) ** 2 / (np.maximum(light, KNEE) + 1 - 2 * KNEE))


@cache
def _light_of(curve: int) -> np.ndarray:
    """For each 16-bit signal, the light shown, in which 1 is white. BT.2100, tables 4 and 5, a channel at a time."""
    signal = np.linspace(0, 1, LEVELS)
    if curve == ColorTrc.SMPTE2084:
        power = signal ** (32 / 2523)
        nits = 10_000 * (np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = HLG_PEAK_NITS * scene**HLG_GAMMA
    return (nits / WHITE_NITS).astype(np.float32)


@cache
def _levels_of_roots() -> np.ndarray:
    light = BRIGHTEST * np.linspace(0, 1, LEVELS) ** 2
    return (255 * _rolled_off(light) ** (1 / SDR_GAMMA)).round().astype(np.uint8)
