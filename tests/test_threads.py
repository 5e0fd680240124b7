"""Work that is shared among threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import torch

from vos.threads import in_parallel, prefetched, streamed


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_pieces_run_at_once_on_a_core_each_and_come_back_in_order(three_threads):
    together = threading.Barrier(3)

    def piece(first, second):
        together.wait(30)
        return in_parallel(abs, [first, second]), torch.get_num_threads()

    assert in_parallel(piece, [1, 2, 3], [-4, -5, -6]) == [([1, 4], 1), ([2, 5], 1), ([3, 6], 1)]
    assert torch.get_num_threads() == ThreadPoolExecutor().submit(torch.get_num_threads).result() == 3


def test_a_fault_reaches_the_caller(three_threads):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda one: 1 / one, [1, 0])
    items = prefetched(1 / one for one in (2, 0))
    assert next(items) == 0.5
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_a_stream_keeps_the_order_and_stays_near(three_threads):
    source = count()
    results = streamed(abs, ((-one,) for one in source), 2)
    assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4] and next(source) == 7


def test_prefetching_keeps_the_order_and_stays_near():
    assert list(prefetched(range(9))) == list(range(9))
    source = count()
    items = prefetched(source, 2)
    assert [next(items), next(items)] == [0, 1]
    items.close()
    assert next(source) <= 4
