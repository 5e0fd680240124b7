"""Sharing the cores among pieces of work that are too small for a library's own threads to gain on."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import islice, starmap
from threading import Barrier
from typing import Any, TypeVar

Item = TypeVar("Item")


def in_parallel(function: Callable[..., Item], *arguments: Iterable[Any]) -> list[Item]:
    """As `map`, on as many threads as torch may use. A call from within one stays on its thread."""
    calls = list(zip(*arguments, strict=True))
    return list(streamed(function, calls, len(calls)) if len(calls) > 1 else starmap(function, calls))


def streamed(function: Callable[..., Item], calls: Iterable[tuple[Any, ...]], ahead: int = 4) -> Iterator[Item]:
    """As `starmap`, with up to so many calls running `ahead` of the reader."""
    import torch

    if (count := torch.get_num_threads()) < 2:
        yield from starmap(function, calls)
        return
    jobs = (_pool(count, os.getpid()).submit(function, *call) for call in calls)
    pending = deque(islice(jobs, ahead))
    while pending:
        pending.extend(islice(jobs, 1))
        yield pending.popleft().result()


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """A forked `process` needs its own, since it inherits no threads."""
    import torch

    pool, started = ThreadPoolExecutor(count), Barrier(count)

    def keep_to_one_core(_: int) -> None:
        torch.get_num_threads()  # a thread's first call takes over the process's count
        torch.set_num_threads(1)
        started.wait()

    list(pool.map(keep_to_one_core, range(count)))
    torch.set_num_threads(count)  # for threads that start later
    return pool


def prefetched(items: Iterable[Item], count: int = 2) -> Iterator[Item]:
    """`items`, which are never None, made on a thread up to `count` ahead."""
    iterator, thread = iter(items), ThreadPoolExecutor(1)
    pending: deque[Future[Item | None]] = deque(thread.submit(next, iterator, None) for _ in range(count))
    try:
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, iterator, None))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)
