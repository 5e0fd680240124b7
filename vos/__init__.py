"""Video object segmentation with no annotation."""

from vos.api import Frame, segment
from vos.errors import VosError

__all__ = ["Frame", "VosError", "segment"]
