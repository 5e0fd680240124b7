"""From a decoded frame to the picture that a player shows."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries

from vos.errors import require
from vos.pixels.geometry import Size
from vos.video.filters import filtered
from vos.video.tones import HDR_CURVES, tone_mapped

# Colour matrices, by their numbers in H.273.
RGB, BT709, UNTAGGED, BT601, YCGCO, BT2020 = 0, 1, 2, 6, 8, 9
SCALER_MATRICES = {BT709, 4, 5, BT601, 7, BT2020}
CONSTANT_LUMINANCE_BT2020 = 10
UNREADABLE_MATRICES = {11: "SMPTE 2085", 14: "ICtCp", 15: "IPT-C2", 16: "YCgCo-Re", 17: "YCgCo-Ro"}
SAME_SHAPE = 1.03  # aspect ratios within this factor differ by rounding or cropped blanking
EXACT_SCALING = "bicubic+accurate_rnd+full_chroma_int"  # the quick way is up to two levels too dark


class Display:
    """The size and orientation that a file's `first` frame sets. `pixel_aspect` is the container's word on it."""

    def __init__(self, path: Path, first: Any, pixel_aspect: Fraction) -> None:
        self.path, self.first_stamp, self.interlaced = path, first.pts, first.interlaced_frame
        matrix = first.side_data.get("DISPLAYMATRIX")
        (a, b), (c, d) = np.eye(2) if matrix is None else np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]
        self.transposed = bool(abs(b) > abs(a))
        across, down = (c, b) if self.transposed else (a, d)
        self.flips = [axis for axis, sign in enumerate([down, across]) if sign < 0]
        self.size = self._turned((first.height, round(first.width * pixel_aspect)))
        # Only filters can read a frame's own pixel aspect, which later frames are compared by.
        self.aspect = self._converted(first, "w=1000*dar:h=1:flags=neighbor", "gray").width / 1000

    def picture(self, frame: Any, size: Size, exact: bool = False) -> np.ndarray:
        """uint8 RGB at `size`, or uint16 grey or RGB that may need a stretch."""
        height, width = self._turned(size)
        # A frame of another shape than the first keeps its shape, between bars.
        wider = f"(dar/{self.aspect})"
        scaling = (
            f"w='if(lt({wider},1/{SAME_SHAPE}),ceil({width}*{wider}),{width})':"
            f"h='if(gt({wider},{SAME_SHAPE}),ceil({height}/{wider}),{height})':"
            f"flags={EXACT_SCALING if exact else 'bilinear'}"
        )
        hdr = frame.color_trc in HDR_CURVES
        picture = self._converted(frame, scaling, "rgb48le" if hdr else _sample_format(frame)).to_ndarray()
        if hdr:
            picture = tone_mapped(picture, frame.color_trc, frame.color_primaries != ColorPrimaries.BT709)
        rows, columns = height - picture.shape[0], width - picture.shape[1]
        if rows or columns:
            bars = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
            picture = cv2.copyMakeBorder(picture, *bars, cv2.BORDER_CONSTANT)
        if self.transposed:
            picture = cv2.transpose(picture)
        for axis in self.flips:
            picture = cv2.flip(picture, axis)
        return np.ascontiguousarray(picture)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.transposed else size

    def _converted(self, frame: Any, scaling: str, sample_format: str) -> Any:
        name = UNREADABLE_MATRICES.get(frame.colorspace)
        require(not name, f"{self.path} stores its colours as {name}, which cannot be read: convert it to BT.709.")
        # The scaler refuses curves and primaries that it does not know, although it is not asked to convert them.
        filters = [("setparams", "color_trc=bt709:color_primaries=bt709")]
        if frame.colorspace == YCGCO:
            filters.append(("colorspace", "ispace=ycgco:all=bt709:format=yuv444p10"))
        return filtered(frame, (*filters, ("scale", f"{scaling}:eval=frame"), ("format", sample_format)))


def with_matrix(frame: Any) -> Any:
    """The frame, tagged with the colour matrix to read it by. Filters refuse those that they do not have."""
    frame.colorspace = _matrix_of(frame)
    return frame


def _matrix_of(frame: Any) -> int:
    """The frame's own matrix, or one that is all but the same, or else what players take for its size."""
    if frame.format.is_rgb or len(frame.format.components) < 3:
        return RGB if frame.format.is_rgb else UNTAGGED
    if frame.colorspace in {*SCALER_MATRICES, YCGCO, *UNREADABLE_MATRICES}:
        return frame.colorspace
    if frame.colorspace == CONSTANT_LUMINANCE_BT2020 or frame.color_primaries == ColorPrimaries.BT2020:
        return BT2020
    short, long = sorted([frame.height, frame.width])
    return BT709 if long >= 1280 or short > 576 else BT601


def _sample_format(frame: Any) -> str:
    """Instruments record deep grey or 16-bit RGB. Other video is a finished picture."""
    bits = frame.format.components[0].bits
    if len(frame.format.components) < 3 and bits > 8:
        return "gray16le"
    return "rgb48le" if frame.format.is_rgb and bits >= 16 else "rgb24"
