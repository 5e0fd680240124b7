"""Building a bank from photos that share a category label (section III-A)."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from vos.errors import VosError, require, require_count
from vos.hardware import Hardware
from vos.pixels.geometry import fit, middles, resize, size_of
from vos.progress import progress
from vos.sps.bank import Bank
from vos.sps.codes import Coder
from vos.sps.features import Features, Pyramid
from vos.sps.matching import Coded, References
from vos.sps.ranking import manifold_rank, representation
from vos.sps.regions import propose
from vos.sps.salient import Classifier, Salient
from vos.video.images import read_image

log = logging.getLogger(__name__)
PHOTO_SIDE = 384
PHOTO_ZOOM = 0.6  # objects fill more of a photo than of a frame
MOST_RANKED = 12_000  # ranking is quadratic
CODE_SAMPLES = 1500


@dataclass(frozen=True)
class Proposal:
    photo: Path
    box: np.ndarray
    """In the pixels of `read_photo`."""
    salience: float
    classes: np.ndarray
    gist: np.ndarray


@dataclass(frozen=True)
class Discovery:
    bank: Bank
    kept: list[Proposal]
    dropped: list[Proposal]
    """Both best first."""
    unreadable: int


def read_photo(path: Path) -> np.ndarray:
    photo = read_image(path)
    return resize(photo, fit(size_of(photo), PHOTO_SIDE))


class BankBuilder:
    """Keeps the best `most` proposals, and at most `per_photo` times the number of photos: a small folder would
    otherwise keep all its clutter."""

    def __init__(
        self, features: Features, salient: Salient, classifier: Classifier, most: int, per_photo: float, ranking: bool
    ) -> None:
        require_count("exemplars.most", most)
        self.features, self.salient, self.classifier = features, salient, classifier
        self.most, self.per_photo, self.ranking = most, per_photo, ranking
        self._can_build = False

    def load(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.features.load(hardware)

    def build(self, category: str, paths: list[Path]) -> Discovery:
        if not self._can_build:  # ready banks do not need these networks
            self.classifier.load(self.hardware)
            self.salient.load(self.hardware)
            self._can_build = True
        proposals, pyramids = self._propose(category, paths)
        require(proposals, f"None of the {len(paths)} photos of {category} can be read: give JPEG or PNG files.")
        numbers = {path: number for number, path in enumerate(dict.fromkeys(one.photo for one in proposals))}
        ranked = sorted(proposals, key=lambda one: -one.salience)[:MOST_RANKED]
        if self.ranking:
            vectors = representation(np.array([one.classes for one in ranked]), np.array([one.gist for one in ranked]))
            photos, salience = (
                np.array([numbers[one.photo] for one in ranked]),
                np.array([one.salience for one in ranked]),
            )
            ranked = [
                ranked[position] for position in np.argsort(-manifold_rank(vectors, photos, salience), kind="stable")
            ]
        count = min(self.most, max(1, round(self.per_photo * len(numbers))))
        kept, dropped = ranked[:count], ranked[count:]
        coder, exemplars, names = self._encode(category, kept, pyramids)
        mean = np.mean([one.gist for one in kept], axis=0)
        prototype = mean / np.linalg.norm(mean)
        bank = Bank(category, self.features.name, self.features.identity, coder, exemplars, names, prototype)
        if unreadable := len(paths) - len(numbers):
            log.warning(f"{category}: skipped {unreadable} of {len(paths)} photos, which cannot be read.")
        return Discovery(bank, kept, dropped, unreadable)

    def _propose(self, category: str, paths: list[Path]) -> tuple[list[Proposal], dict[Path, Pyramid]]:
        proposals, pyramids = [], dict[Path, Pyramid]()
        with progress(f"{category}: finding objects", len(paths)) as advance:
            for path in paths:
                advance()
                try:
                    photo = read_photo(path)
                except VosError:
                    continue
                pyramid = self.features(photo, PHOTO_ZOOM)
                boxes, salience = self.salient(photo, pyramid)
                described = boxes, salience, self.classifier(photo, boxes), pyramid.gist(middles(boxes, size_of(photo)))
                proposals += [Proposal(path, *fields) for fields in zip(*described, strict=True)]
                if len(pyramids) < self.most:  # bounds memory; the others are computed again if they are needed
                    pyramids[path] = pyramid
        return proposals, pyramids

    def _encode(
        self, category: str, kept: list[Proposal], pyramids: dict[Path, Pyramid]
    ) -> tuple[Coder, References, list[str]]:
        """Code the exemplars, and the other regions of their photos, which context matching looks into."""
        by_photo: dict[Path, list[np.ndarray]] = {}
        chosen = []
        for proposal in kept:
            boxes = by_photo.setdefault(proposal.photo, [])
            chosen.append((list(by_photo).index(proposal.photo), len(boxes)))
            boxes.append(proposal.box)
        seen: list[tuple[Pyramid, np.ndarray]] = []
        with progress(f"{category}: describing them", len(by_photo)) as advance:
            for path, boxes in by_photo.items():
                photo = read_photo(path)
                pyramid = pyramids.get(path) or self.features(photo, PHOTO_ZOOM)
                seen.append((pyramid, np.vstack([boxes, propose(photo, pyramid.levels[-1], 250, 120).boxes])))
                advance()
        share = -(-CODE_SAMPLES // len(seen))
        samples = [pyramid.describe(boxes[:: max(1, len(boxes) // share)]) for pyramid, boxes in seen]
        coder = Coder.fit(torch.cat(samples))
        images = [Coded(boxes, coder(pyramid.describe(boxes))) for pyramid, boxes in seen]
        return coder, References(images, np.array(chosen)), [path.name for path in by_photo]
