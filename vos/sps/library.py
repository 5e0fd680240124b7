"""What `seeder.exemplars=` names: a bank, a folder of photos, or either for each of several categories."""

import pickle
from pathlib import Path
from typing import Any

from vos.cache import cached
from vos.datasets.voc import labelled_photos
from vos.errors import require
from vos.files import content_digest, digest, listing
from vos.hardware import Hardware
from vos.pretrained import revision_of
from vos.sps.bank import Bank
from vos.sps.discovery import BankBuilder
from vos.timing import stage
from vos.video.base import Video
from vos.video.images import images_in

Source = Path | list[Path]
"""A bank's file, or photos."""


def sources_in(path: Path) -> dict[str, Source]:
    """The categories under `path`."""
    require(path.exists(), f"The exemplars {path} do not exist: give a folder of photos or a bank.")
    if path.is_file():
        return {path.stem: path}
    sources: dict[str, Source] = {file.stem: file for file in listing(path) if file.suffix.lower() == ".npz"}
    if not sources and (photos := images_in(path)):
        return {path.resolve().name: photos}
    sources = sources or dict(labelled_photos(path))
    sources = sources or {part.name: photos for part in listing(path) if part.is_dir() and (photos := images_in(part))}
    require(sources, f"{path} holds no photos and no banks: put photos of the category in it.")
    return sources


def pick_category(sources: dict[str, Source], wanted: str, where: Path) -> str:
    names = {name.casefold(): name for name in sources}
    require(str(wanted).casefold() in names, f"{where} has no category {wanted}: choose from {', '.join(sources)}.")
    return names[str(wanted).casefold()]


class Library:
    """Gives each video its bank. Banks of photos are built on first use, and cached by the photos' contents."""

    def __init__(self, path: str, category: str | None, builder: BankBuilder, cache: bool) -> None:
        self.path, self.category, self.builder = Path(str(path)), category, builder
        self.cache, self.settings = cache, digest(pickle.dumps(builder))  # taken before it holds any network
        self.sources = sources_in(self.path)
        self._banks: dict[str, Bank] = {}

    def category_of(self, video: Video) -> str:
        if len(self.sources) == 1 and not self.category:
            return next(iter(self.sources))
        wanted = self.category or video.category
        require(wanted, f"{video.name} has no category: set seeder.category to one of {', '.join(self.sources)}.")
        return pick_category(self.sources, str(wanted), self.path)

    def check(self, video: Video) -> None:
        if isinstance(source := self.sources[self.category_of(video)], Path):
            Bank.open(source)

    def load(self, hardware: Hardware) -> None:
        self.builder.load(hardware)

    def bank(self, video: Video) -> Bank:
        category, features = self.category_of(video), self.builder.features
        if category not in self._banks:
            source = self.sources[category]
            with stage("bank"):
                bank = Bank.open(source) if isinstance(source, Path) else self._built(category, source)
            require(
                bank.features == features.identity,
                f"The bank {source} was made with other features ({bank.model}; {bank.features}) than this run's "
                f"({features.name}; {features.identity}): build it again, or set exemplars/features to match.",
            )
            self._banks[category] = bank
        return self._banks[category]

    def _built(self, category: str, photos: list[Path]) -> Bank:
        if not self.cache:
            return self.builder.build(category, photos).bank
        readable = [photo for photo in photos if photo.is_file()]
        builder = self.builder
        models: list[Any] = [builder.features, builder.classifier, getattr(builder.salient, "detector", None)]
        revisions = [revision_of(model.name) for model in models if model]
        key = self.settings, revisions, category, content_digest(readable), builder.hardware
        return Bank.open(
            cached("banks", key, ".npz", lambda path: self.builder.build(category, photos).bank.save(path))
        )
