"""What a user asks to have corrected."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from vos.errors import VosError, require, require_count

DRAW, DELETE, MERGE, SPLIT, RENAME = "draw", "delete", "merge", "split", "rename"
CHOICES = "box=, points=, background= or mask= to draw, delete=true, merge=, split=true or category="


@dataclass(frozen=True)
class Fix:
    """One correction of one object. Frames go by their numbers, and coordinates are full-size pixels, x first."""

    frame: int | None = None
    """The frame that is drawn on, or from which on the object is deleted, merged or split off."""
    object: int | None = None
    """Its id. Drawing with none, or with one that is not in use, adds an object."""
    box: Any = None
    """[left, top, right, bottom] round the object."""
    points: Any = None
    """[[x, y], ...] on regions to add."""
    background: Any = None
    """[[x, y], ...] on regions to remove."""
    mask: str | os.PathLike[str] | np.ndarray | None = None
    """The object's whole mask on that frame, as a file or an array [H, W]."""
    keep: bool | None = None
    """Whether `points` add to the object's mask or replace it. By default they add a new region that touches it."""
    reach: int | None = None
    """The most frames to track again on each side."""
    delete: bool = False
    merge: int | None = None
    """The id of the object that takes it in."""
    split: bool = False
    category: str | None = None

    def __post_init__(self) -> None:
        for key, least in (("frame", 0), ("object", 1), ("merge", 1), ("reach", 0)):
            if isinstance(getattr(self, key), np.integer):
                super().__setattr__(key, int(getattr(self, key)))
            if getattr(self, key) is not None:
                require_count(key, getattr(self, key), least)
        for key, value in (("delete", self.delete), ("split", self.split), ("keep", self.keep or False)):
            require(isinstance(value, bool), f"{key}={value!r} is not allowed: give true or false.")
        named = isinstance(self.category, str) and self.category.strip() and self.category.isprintable()
        require(self.category is None or named, f"category={self.category!r} is not allowed: give one line of text.")
        kind = self.kind
        require(self.mask is None or not self.prompted, "mask= is the whole object: give it without a box or points.")
        require(kind == DRAW or self.object, f"Say which object to {kind}: add object=ID.")
        require(kind not in {DRAW, SPLIT} or self.frame is not None, f"Say where to {kind}: add frame=NUMBER.")
        require(kind != RENAME or self.frame is None, "A category holds on every frame: drop frame=, or split first.")
        require(kind == DRAW or self.reach is None, f"reach= is for drawing: drop it to {kind}.")
        require(kind != DELETE or self.category is None, "A deleted object has no category: drop category=.")
        clicks_alone = self.prompted and self.box is None
        require(self.keep is None or clicks_alone, "keep= is for points without a box: drop it.")
        require(self.merge is None or self.merge != self.object, "merge= names the object itself: name another.")

    @property
    def prompted(self) -> bool:
        return any(value is not None for value in (self.box, self.points, self.background))

    @property
    def kind(self) -> str:
        asked = {
            DRAW: self.prompted or self.mask is not None,
            DELETE: self.delete,
            MERGE: self.merge,
            SPLIT: self.split,
        }
        kinds = [kind for kind, given in asked.items() if given] or [RENAME] * (self.category is not None)
        if len(kinds) != 1:
            raise VosError(f"A fix does one thing: give one of {CHOICES}.")
        return kinds[0]

    def entry(self) -> dict[str, Any]:
        """What was asked, in JSON's terms."""
        given = {key: value for key, value in vars(self).items() if value is not None and key not in {DELETE, SPLIT}}
        if self.mask is not None:
            given["mask"] = "an array" if isinstance(self.mask, np.ndarray) else os.fspath(self.mask)
        return {"kind": self.kind} | {key: np.asarray(value).tolist() for key, value in given.items()}


def told(entry: dict[str, Any]) -> str:
    """A recorded fix, in a sentence."""
    what = {
        DRAW: "Drew object {result} on frame {frame}",
        DELETE: "Deleted object {object}",
        MERGE: "Merged object {object} into {result}",
        SPLIT: "Split object {result} off object {object}",
        RENAME: "Named object {object} {category}",
    }[entry["kind"]].format(**entry)
    if entry["frames"] > 1:
        return f"{what}, which changed {entry['frames']} frames from {entry['first']} to {entry['last']}."
    return f"{what}, which changed frame {entry['first']}." if entry["frames"] else f"{what}."
