"""Running frames through FFmpeg's filters."""

import gc
import threading
from functools import lru_cache
from typing import Any

import av

Filters = tuple[tuple[str, str], ...]
"""Each filter's name and settings, in order."""


def filtered(frame: Any, filters: Filters) -> Any:
    """For filters that remember nothing from one frame to the next."""
    graph = _kept_graph(threading.get_ident(), (_source(frame), *filters))
    graph.vpush(frame)
    return graph.vpull()


def deinterlaced(frame: Any, before: Any, after: Any) -> Any:
    """The moment of the frame's first field. Its neighbours, where they are not None, keep still parts sharp."""
    before, after = ([one] if one and _source(one) == _source(frame) else [] for one in (before, after))
    gc.collect(1)  # PyAV's graphs refer to themselves, so the last one still holds its frames
    graph = _graph((_source(frame), ("bwdif", "mode=send_frame")))
    for one in [*before, frame, *after, None]:
        graph.vpush(one)
    return [graph.vpull() for _ in [*before, frame]][-1]


def _source(frame: Any) -> tuple[str, str]:
    layout = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
    return "buffer", f"{layout}:colorspace={frame.colorspace}:range={frame.color_range}:time_base=1/1000"


def _graph(filters: Filters) -> Any:
    graph = av.filter.Graph()
    graph.threads = 1  # a pool of threads would not outlive a fork
    graph.link_nodes(*(graph.add(*node) for node in filters), graph.add("buffersink")).configure()
    return graph


@lru_cache(maxsize=8)
def _kept_graph(thread: int, filters: Filters) -> Any:
    return _graph(filters)
