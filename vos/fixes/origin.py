"""What a finished run needs of the command that made it."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from vos.datasets.base import Benchmark
from vos.fixes.settling import Settling
from vos.runs.exporting import Exports
from vos.runs.record import Record
from vos.video.base import Video

if TYPE_CHECKING:
    from vos.fixes.prompter import Prompter
    from vos.fixes.retracking import Retracker


class Origin(ABC):
    """Each part is built when it is first asked for, so that only drawing loads a network."""

    @abstractmethod
    def video(self, name: str, record: Record) -> Video:
        """The input of that record, with the run's selection of frames."""

    @abstractmethod
    def benchmark(self) -> Benchmark | None: ...

    @abstractmethod
    def exports(self, settings: dict[str, dict[str, Any]]) -> Exports:
        """These exports by name. What their settings leave out has its default."""

    @abstractmethod
    def export_names(self) -> list[str]: ...

    @abstractmethod
    def settling(self) -> Settling: ...

    @abstractmethod
    def prompter(self) -> "Prompter": ...

    @abstractmethod
    def retracker(self) -> "Retracker": ...
