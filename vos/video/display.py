"""From a decoded frame to the picture that a player shows."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc

from vos.errors import require
from vos.pixels.geometry import Size
from vos.video.tones import HDR_CURVES, tone_mapped

# Colour matrices, by their numbers in H.273.
RGB, BT709, UNTAGGED, BT601, YCGCO, BT2020 = 0, 1, 2, 6, 8, 9
SCALER_MATRICES = {BT709, 4, 5, BT601, 7, BT2020}
CONSTANT_LUMINANCE_BT2020 = 10
UNREADABLE_MATRICES = {11: "SMPTE 2085", 14: "ICtCp", 15: "IPT-C2", 16: "YCgCo-Re", 17: "YCgCo-Ro"}
SAME_SHAPE = 1.03  # aspect ratios within this factor differ by rounding or cropped blanking
EXACT_SCALING = "bicubic+accurate_rnd+full_chroma_int"  # the quick way is up to two levels too dark

Filters = Sequence[tuple[str, str]]


class Display:
    """The size and orientation that a file's `first` frame sets. `pixel_aspect` is the container's word on it."""

    def __init__(self, path: Path, first: Any, pixel_aspect: Fraction) -> None:
        self.path, self.first_stamp, self.interlaced = path, first.pts, first.interlaced_frame
        matrix = first.side_data.get("DISPLAYMATRIX")
        (a, b), (c, d) = np.eye(2) if matrix is None else np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]
        self.transposed = bool(abs(b) > abs(a))
        across, down = (c, b) if self.transposed else (a, d)
        self.flips = [axis for axis, sign in enumerate([down, across]) if sign < 0]
        self.size = self.turned((first.height, round(first.width * pixel_aspect)))
        # Only filters can read a frame's own pixel aspect, which later frames are compared by.
        strip = _filtered(self.graph(first, [("scale", "w=1000*dar:h=1:flags=neighbor")]), [first])[0]
        self.aspect = strip.width / 1000

    def turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self.transposed else size

    def graph(self, frame: Any, filters: Filters) -> Any:
        """`filters`, behind those that settle how the colours of frames like this one are read."""
        name = UNREADABLE_MATRICES.get(frame.colorspace)
        require(not name, f"{self.path} stores its colours as {name}, which cannot be read: convert it to BT.709.")
        # The scaler refuses curves and primaries that it does not know, although it is not asked to convert them.
        tags = [("setparams", f"colorspace={_matrix_of(frame)}:color_trc=bt709:color_primaries=bt709")]
        if frame.colorspace == YCGCO and _is_yuv(frame):
            tags.append(("colorspace", "ispace=ycgco:all=bt709:format=yuv444p10"))
        return _graph_of(frame, [*tags, *filters])


class Pictures:
    """Turns one run of frames into pictures of one `size`: uint8 RGB, or uint16 grey or RGB that needs a stretch."""

    def __init__(self, display: Display, size: Size, exact: bool = False) -> None:
        self.display, self.size = display, display.turned(size)
        self.flags = EXACT_SCALING if exact else "bilinear"
        self.kind: object = None
        self.graph: Any = None

    def __call__(self, frame: Any) -> np.ndarray:
        hdr = frame.color_trc in HDR_CURVES
        if self.kind != (kind := (_layout(frame), frame.colorspace, frame.color_range, hdr)):
            filters = [("scale", self._fitting()), ("format", "rgb48le" if hdr else _sample_format(frame))]
            self.kind, self.graph = kind, self.display.graph(frame, filters)
        self.graph.vpush(frame)
        picture = self.graph.vpull().to_ndarray()
        if hdr:
            narrow_gamut = frame.color_primaries == ColorPrimaries.BT709
            picture = tone_mapped(picture, ColorTrc(frame.color_trc), not narrow_gamut)
        if picture.shape[:2] != self.size:
            rows, columns = np.subtract(self.size, picture.shape[:2])
            bars = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
            picture = cv2.copyMakeBorder(picture, *bars, cv2.BORDER_CONSTANT)
        if self.display.transposed:
            picture = cv2.transpose(picture)
        for axis in self.display.flips:
            picture = cv2.flip(picture, axis)
        return np.ascontiguousarray(picture)

    def _fitting(self) -> str:
        """The scaler's settings. A frame of another shape than the first keeps its shape, inside `size`."""
        (height, width), wider = self.size, f"(dar/{self.display.aspect})"
        return (
            f"w='if(lt({wider},1/{SAME_SHAPE}),ceil({width}*{wider}),{width})':"
            f"h='if(gt({wider},{SAME_SHAPE}),ceil({height}/{wider}),{height})':flags={self.flags}:eval=frame"
        )


def deinterlaced(frame: Any, before: Any, after: Any) -> Any:
    """The moment of the frame's first field. Its neighbours, where they are not None, keep still parts sharp."""
    before, after = ([one] if one and _layout(one) == _layout(frame) else [] for one in (before, after))
    graph = _graph_of(frame, [("bwdif", "mode=send_frame")])
    return _filtered(graph, [*before, frame, *after], len(before) + 1)[-1]


def _graph_of(frame: Any, filters: Filters) -> Any:
    graph = av.filter.Graph()
    source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000"
    colours = f"colorspace={_matrix_of(frame)}:range={frame.color_range}"
    nodes = [("buffer", f"{source}:{colours}"), *filters, ("buffersink", None)]
    graph.link_nodes(*(graph.add(name, settings) for name, settings in nodes)).configure()
    return graph


def _filtered(graph: Any, frames: list[Any], count: int = 1) -> list[Any]:
    for frame in [*frames, None]:
        graph.vpush(frame)
    return [graph.vpull() for _ in range(count)]


def _layout(frame: Any) -> tuple[int, int, str]:
    return frame.height, frame.width, frame.format.name


def _is_yuv(frame: Any) -> bool:
    return not frame.format.is_rgb and len(frame.format.components) >= 3


def _matrix_of(frame: Any) -> int:
    """The frame's own matrix if the scaler has it, and else the nearest, or what players take for its size."""
    if not _is_yuv(frame):
        return RGB if frame.format.is_rgb else UNTAGGED
    if frame.colorspace in SCALER_MATRICES:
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
