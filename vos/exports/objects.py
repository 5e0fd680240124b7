"""The objects in a run's masks: which track each label stands for, and where it is on each frame."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from vos.errors import require
from vos.exports.base import Export, stored
from vos.files import read_json
from vos.video.base import Video
from vos.video.masks import object_ids

UNKNOWN = "object"


@dataclass(frozen=True)
class Track:
    id: int
    category: str
    score: float


class Tracks:
    """What a video's record says of its objects. A label that it does not list is one track, with that id."""

    def __init__(self, output: Path, video: Video) -> None:
        record = read_json(output / "records" / f"{video.name}.json")
        self.confidence = round(float(np.mean(record["confidences"] or 1)), 3)
        self.spans: dict[int, list[tuple[range, Track]]] = defaultdict(list)
        for one in record.get("objects", []):
            track = Track(one["id"], one["category"], one["score"])
            self.spans[one["label"]].append((range(one["first"], one["last"] + 1), track))

    def of(self, label: int, number: int) -> Track:
        """The track that has this label on the frame with this number."""
        listed = (track for numbers, track in self.spans[label] if number in numbers)
        return next(listed, Track(label, UNKNOWN, self.confidence))


class Categories(list[str]):
    """Names in the order in which they were met."""

    def position(self, name: str) -> int:
        if name not in self:
            self.append(name)
        return self.index(name)


@dataclass(frozen=True)
class Sighting:
    """One object on one frame. `speck` is the share of its largest part below which a part may be a speck."""

    track: Track
    mask: np.ndarray
    speck: float

    @cached_property
    def body(self) -> np.ndarray:
        """The mask without its specks: small parts that lie further from the large ones' box than they are long."""
        left, top, width, height = cv2.boundingRect(self.mask.view(np.uint8))
        area = np.s_[top : top + height, left : left + width]
        count, parts, stats, _ = cv2.connectedComponentsWithStats(self.mask[area].astype(np.uint8))
        if count == 2:
            return self.mask
        starts, sides, sizes = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
        large, ends = sizes >= self.speck * sizes.max(), starts + sides
        gaps = np.maximum(starts[large].min(axis=0) - ends, starts - ends[large].max(axis=0)).max(axis=1)
        body = np.zeros_like(self.mask)
        body[area] = np.append(False, gaps <= sides.max(axis=1))[parts]
        return body

    @property
    def box(self) -> list[int]:
        """[left, top, width, height] of the body."""
        return list(cv2.boundingRect(self.body.view(np.uint8)))


class ObjectExport(Export):
    """A format that lists each frame's objects."""

    def __init__(self, speck: float) -> None:
        require(0 <= speck <= 1, f"An export's speck={speck} is not allowed: give a share from 0 to 1.")
        self.speck = speck

    def sightings(self, output: Path, video: Video) -> Iterator[Iterator[Sighting]]:
        """Each frame's objects by id, one mask at a time."""
        tracks = Tracks(output, video)
        for number, labels in zip(video.numbers, stored(output / "masks", video), strict=True):
            yield self._on_frame(labels, {label: tracks.of(label, number) for label in object_ids(labels)})

    def _on_frame(self, labels: np.ndarray, tracks: dict[int, Track]) -> Iterator[Sighting]:
        for label in sorted(tracks, key=lambda label: tracks[label].id):
            yield Sighting(tracks[label], labels == label, self.speck)
