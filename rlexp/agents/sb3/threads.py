"""How torch is set up while it learns, and a second core for two halves of an update."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch


@contextmanager
def learning() -> Iterator[None]:
    """These settings hold for one thread."""
    torch.set_flush_denormal(True)  # the moments of a dead unit decay into slow arithmetic
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)


def in_turn(first: Callable[[], None], second: Callable[[], None]) -> None:
    first()
    second()


def side_by_side(first: Callable[[], None], second: Callable[[], None]) -> None:
    """Unlike torch's own threads, this splits no sum, and so changes no result."""
    pending = _second_thread().submit(learning()(second))
    first()
    pending.result()


@cache
def _second_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))
