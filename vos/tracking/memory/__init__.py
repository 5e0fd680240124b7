"""SAM 2.1's memory tracker in a window that follows the object."""

from vos.tracking.memory.track import MemoryTracker

__all__ = ["MemoryTracker"]
