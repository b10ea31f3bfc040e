"""How a running job reports, keeps time and is asked to stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple


class Progress(NamedTuple):
    steps: int
    total_steps: int
    score: float | None = None  # at the latest validation
    just_validated: bool = False


class Interrupted(BaseException):
    """The job stopped on request, and the same command resumes it."""


class Clock:
    """The time that a run has taken, including the time before any interruption."""

    def __init__(self) -> None:
        self._wall_origin, self._cpu_origin = time.monotonic(), time.process_time()

    def carry_over(self, wall_seconds: float, cpu_seconds: float) -> None:
        self._wall_origin -= wall_seconds
        self._cpu_origin -= cpu_seconds

    @property
    def wall_seconds(self) -> float:
        return time.monotonic() - self._wall_origin

    @property
    def cpu_seconds(self) -> float:
        return time.process_time() - self._cpu_origin


@dataclass
class Stop:
    requested: bool = False

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Let Ctrl-C and SIGTERM wait for a checkpoint. A second Ctrl-C does not wait."""

        def request(number: int, _frame: object) -> None:
            if self.requested and number == signal.SIGINT:
                raise KeyboardInterrupt
            self.requested = True

        # A cluster's launcher may have its own handler for SIGTERM, which stays.
        ours = (signal.SIG_DFL, signal.default_int_handler)
        numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) in ours]
        if threading.current_thread() is not threading.main_thread():
            numbers = []
        earlier = {number: signal.signal(number, request) for number in numbers}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
