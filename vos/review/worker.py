"""The one thread that changes the run and uses the networks."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar

from vos.errors import VosError, describe, require
from vos.fixes.editor import Progress

log = logging.getLogger(__name__)
Result = TypeVar("Result")


@dataclass
class Job:
    through: int = 0
    total: int = 0
    running: bool = False
    cancelled: bool = False
    result: Any = None
    error: str | None = None

    def report(self, through: int, total: int) -> None:
        self.through, self.total = through, total
        if self.cancelled:
            raise VosError("Cancelled.")


class Worker:
    def __init__(self) -> None:
        self.job = Job()
        self._thread, self._lock = ThreadPoolExecutor(1), Lock()
        self._ahead: Future[Any] = Future()

    def start(self, work: Callable[[Progress], Any]) -> None:
        """Begin a change, which `job` then tells of."""
        with self._lock:
            self._make_way()
            self.job = Job(running=True)
            self._thread.submit(_carry_out, self.job, work)

    def answer(self, work: Callable[[], Result]) -> Result:
        with self._lock:
            self._make_way()
            answer = self._thread.submit(work)
        return answer.result()

    def prepare(self, work: Callable[[], Any]) -> None:
        """Do ahead what may be asked for next. If that fails, so will the request, which tells why."""
        with self._lock:
            if not self.job.running:
                self._ahead.cancel()
                self._ahead = self._thread.submit(work)

    def close(self) -> None:
        self.job.cancelled = True
        self._thread.shutdown(cancel_futures=True)

    def _make_way(self) -> None:
        require(not self.job.running, "A change is still being made: wait for it, or cancel it.")
        self._ahead.cancel()


def _carry_out(job: Job, work: Callable[[Progress], Any]) -> None:
    try:
        job.result = work(job.report)
    except Exception as error:
        log.debug("", exc_info=error)
        job.error = describe(error)
    finally:
        job.running = False
