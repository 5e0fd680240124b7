"""Progress bars."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn


@contextmanager
def _bar(label: str, total: int | None, shown: bool, transient: bool) -> Iterator[tuple[Progress, TaskID]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    timer, console = TimeRemainingColumn(elapsed_when_finished=True), Console(stderr=True)
    hidden = not shown or (transient and not console.is_terminal)
    with Progress(*columns, timer, console=console, disable=hidden, transient=transient, refresh_per_second=2) as bar:
        task = bar.add_task(label, total=total)
        try:
            yield bar, task
        except BaseException:
            bar.remove_task(task)  # leave the error alone on the screen
            bar.live.transient = True
            raise


@contextmanager
def progress(label: str, total: int, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each of `total` items."""
    with _bar(label, total, shown, transient=False) as (bar, task):
        yield lambda: bar.advance(task)


@contextmanager
def open_ended_progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """For work that may end early. Yield a function to call with how many items are through, and of how many."""
    with _bar(label, None, shown=True, transient=True) as (bar, task):
        yield lambda through, total: bar.update(task, completed=through, total=total)
