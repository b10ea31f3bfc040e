"""Runs a piece of work on a spare core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import torch


@contextmanager
def second_thread(work: Callable[[], object]) -> Iterator[None]:
    """`work` runs beside the block, which ends when both have."""
    pending = _executor(os.getpid()).submit(work)
    try:
        yield
    finally:
        pending.result()


@cache
def _executor(_process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork copies no thread."""

    def set_up() -> None:  # as on the learner's own thread
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        torch.set_grad_enabled(False)

    return ThreadPoolExecutor(1, initializer=set_up)
