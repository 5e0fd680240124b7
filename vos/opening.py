"""Opening a run folder, from this release or an earlier one, with the settings that made it."""

import copy
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from omegaconf import DictConfig

from vos.config import build, compose, instantiated, plain
from vos.datasets.base import Benchmark, Dataset, scorer_in
from vos.errors import VosError, first_line, require
from vos.exports.base import Export
from vos.fingerprints import is_path_key, names_model
from vos.fixes.origin import Origin
from vos.fixes.run import Run
from vos.fixes.settling import Settling
from vos.restoring import choices, restored, restored_exports
from vos.runs.change import DECIDED
from vos.runs.exporting import Exports, Wanted
from vos.runs.folder import fitting_name
from vos.runs.lock import locked
from vos.runs.record import Record, Records
from vos.video.base import Selection, Video
from vos.video.inputs import find_videos

if TYPE_CHECKING:
    from vos.fixes.prompter import Prompter
    from vos.fixes.retracking import Retracker
    from vos.hardware import Hardware


def open_run(path: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None, **settings: Any) -> Run:
    """The finished run at `path`, to read, fix and export. The settings are those of `vos fix`, as for `segment`."""
    return run_of(compose("finished", {**(overrides or {}), **settings, "run": path}))


def run_of(config: DictConfig) -> Run:
    path = Path(str(config.run)).expanduser()
    require(Records(path).names(), f"run={path} is not a run folder: name the output= of `vos infer`.")
    if (path / DECIDED).exists():
        with locked(path):  # which completes a fix that was killed
            pass
    return Run(path, StoredOrigin(path, config), config.overwrite)


class StoredOrigin(Origin):
    """From the run's config.yaml, and from `config` where the user says otherwise."""

    def __init__(self, path: Path, config: DictConfig) -> None:
        self.path, self.config = path, config
        self._found: dict[Path, list[Video]] = {}
        try:
            self.stored = yaml.safe_load((path / "config.yaml").read_bytes())
            self.selection = Selection(*(self.stored[key] for key in ("start", "end", "stride")))
        except (OSError, yaml.YAMLError, KeyError, TypeError) as error:
            raise VosError(
                f"{path}/config.yaml cannot be read ({first_line(error)}): repeat the `vos infer` command to write it."
            ) from error

    def video(self, name: str, record: Record) -> Video:
        for videos in self._videos_by_place(record):
            for video in videos:
                if (len(videos) == 1 or fitting_name(video.name) == name) and video.content == record.input:
                    own = copy.copy(video)
                    own.name, own.selection = name, self.selection
                    return own
        where = self.config.input or record.source or self.stored["input"]
        raise VosError(f"The input of {name} is no longer at {where}, or has changed: add input= with its place now.")

    def benchmark(self) -> Benchmark | None:
        return scorer_in(self._data)

    def exports(self, settings: dict[str, dict[str, Any]]) -> Exports:
        found = (restored_exports(name, stored, Export) for name, stored in settings.items())
        return {key: Wanted(instantiated(one, f"export.{key}"), one) for some in found for key, one in some.items()}

    def export_names(self) -> list[str]:
        return [name for name in choices("export") if name not in {"all", "masks"}]

    def settling(self) -> Settling:
        return build(self.config.fixing.settling)

    def prompter(self) -> "Prompter":
        return self._prompter

    def retracker(self) -> "Retracker":
        return self._retracker

    @cached_property
    def _prompter(self) -> "Prompter":
        from vos.fixes.prompter import Prompter

        return Prompter(self._sam, self._hardware, **plain(self.config.fixing.prompts))

    @cached_property
    def _retracker(self) -> "Retracker":
        from vos.fixes.retracking import Retracker
        from vos.tracking.base import NoTracker, Tracker
        from vos.tracking.refinement import refined

        stored = self.stored
        own = None if self.config.tracker else restored("tracker", stored["tracker"], Tracker)
        if own:
            tracker = instantiated(self._placed(own | self._other_sam(own)), "tracker")
        if not own or isinstance(tracker, NoTracker):
            chosen = {"tracker": self.config.tracker} if self.config.tracker else {}
            stored = compose("infer", chosen | {"sam": self._sam})
            tracker = build(stored.tracker)
        tracker = refined(tracker, stored["tta"], stored["crf"])
        tracker.load(self._hardware)
        return Retracker(tracker, self.settling(), self.stored["seed"])

    @cached_property
    def _sam(self) -> str:
        return self.config.sam or self._placed({"sam": self.stored["sam"]})["sam"]

    def _other_sam(self, tracker: dict[str, Any]) -> dict[str, str]:
        return {"sam": self.config.sam} if self.config.sam and "sam" in tracker else {}

    @cached_property
    def _hardware(self) -> "Hardware":
        from vos.hardware import Hardware, keep_freed_memory, pick_device

        keep_freed_memory()
        precision = self.config.trainer.precision or self.stored["trainer"]["precision"]
        return Hardware.on(pick_device(self.config.trainer.accelerator), precision)

    @cached_property
    def _data(self) -> Dataset | None:
        """The run's dataset. A plain input has none."""
        stored = self.stored["data"]
        if stored["_target_"].startswith("vos.") and "root" not in stored:
            return None
        settings = self._placed(restored("data", stored, Dataset))
        require(settings, f"This release has no dataset {stored['_target_']}: use the release that made the run.")
        moved = {"root": self.config.input} if self.config.input else {}
        every_video = {"videos": None} if "videos" in settings else {}  # several commands may have filled the run
        try:
            return instantiated(settings | moved | every_video, "data")
        except VosError as error:
            raise VosError(f"The run's dataset is not at {stored.get('root')}: add input= with its root.") from error

    def _videos_by_place(self, record: Record) -> Iterator[list[Video]]:
        """The videos in each place where this one may be."""
        if self._data:
            yield self._dataset_videos
            return
        remembered = [*self._places(record.source), *self._places(self.stored["input"])]
        for place in [Path(str(self.config.input))] if self.config.input else remembered:
            if place not in self._found:
                self._found[place] = []
                with suppress(VosError):
                    self._found[place] = find_videos(place)
            yield self._found[place]

    @cached_property
    def _dataset_videos(self) -> list[Video]:
        return self._data.videos() if self._data else []

    def _places(self, path: str | None) -> list[Path]:
        """What a stored path may mean. A relative one was typed in a folder that the run does not name."""
        run, output = self.path.resolve(), Path(str(self.stored["output"])).parts
        typed_in = [run.parents[len(output) - 1]] if run.parts[1:][-len(output) :] == output else []
        sources = (Path(record.source) for record in self._records if record.source)
        bases = [*typed_in, Path.cwd(), *run.parents, *next(sources, Path()).parents]
        return [place for place in dict.fromkeys(base / str(path) for base in bases) if path and place.exists()]

    @cached_property
    def _records(self) -> list[Record]:
        return list(Records(self.path).records().values())

    def _placed(self, settings: Any) -> Any:
        """Plain settings in which the paths lead to their files from here."""
        if not isinstance(settings, dict):
            return settings
        paths = {
            key: str(places[0])
            for key, value in settings.items()
            if isinstance(value, str) and (is_path_key(key) or names_model(key, settings))
            if (places := self._places(value))
        }
        return {key: paths.get(key) or self._placed(value) for key, value in settings.items()}
