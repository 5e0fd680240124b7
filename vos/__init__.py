"""Video object segmentation with no annotation."""

from typing import TYPE_CHECKING, Any

from vos.api import Frame, segment
from vos.errors import VosError

if TYPE_CHECKING:
    from vos.opening import open_run

__all__ = ["Frame", "VosError", "open_run", "segment"]


def __getattr__(name: str) -> Any:
    if name != "open_run":
        raise AttributeError(f"module 'vos' has no attribute {name!r}")
    from vos.opening import open_run  # not at once, since it brings Hydra and FFmpeg

    return open_run
