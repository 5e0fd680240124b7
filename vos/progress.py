"""Progress bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress(label: str, total: int, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` items."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    timer = TimeRemainingColumn(elapsed_when_finished=True)
    with Progress(*columns, timer, console=Console(stderr=True), disable=not shown, refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total)
        try:
            yield lambda: bar.advance(task)
        except BaseException:
            bar.remove_task(task)  # leave the error alone on the screen
            bar.live.transient = True
            raise
