"""Runs jobs side by side, a process each, so that one's death takes no other with it."""

import multiprocessing
import os
import signal
import sys
import traceback
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple, Protocol

import psutil

from rlexp.core.errors import InputError, NotFiniteError
from rlexp.experiment.jobs import Job, Notify
from rlexp.experiment.progress import Interrupted, Progress, Stop

_PROCESS_BYTES = 600_000_000  # a job's libraries and simulator


class Ending(NamedTuple):
    status: str  # finished, failed or interrupted
    message: str = ""


class Listener(Protocol):
    def started(self, job: Job) -> None: ...

    def progressed(self, job: Job, progress: Progress) -> bool | None:
        """Return True to stop the job."""

    def ended(self, job: Job, ending: Ending) -> None: ...


def _usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


def default_workers(jobs: Sequence[Job]) -> int:
    """As many as the cores and the free memory allow."""
    largest = _PROCESS_BYTES + max(job.memory_bytes() for job in jobs)
    return max(1, min(_usable_cores(), psutil.virtual_memory().available // largest))


def share_spare_cores(jobs: Sequence[Job], workers: int | None) -> None:
    """Fewer jobs than cores take the rest too, unless the user has said how many to use."""
    for job in jobs:
        job.cores = 1 if workers else max(1, _usable_cores() // len(jobs))


def free_ones_first(jobs: Iterable[Job]) -> Iterator[Job]:
    """Leave to the end the jobs that another launcher is running."""
    waiting = deque(jobs)
    while waiting:
        job = next((job for job in waiting if not job.folder.is_busy()), waiting[0])
        waiting.remove(job)
        yield job


def launch(jobs: Iterator[Job], workers: int, listener: Listener, preload: Iterable[str]) -> None:
    """Takes each job only when a worker is free. Ctrl-C lets the running ones checkpoint."""
    forking = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if forking else "spawn")
    if forking:
        context.set_forkserver_preload([*sorted(set(preload)), "rlexp.experiment.preload"])
    running: dict[Connection, tuple[Job, BaseProcess]] = {}
    stop = Stop()
    with stop.on_signals(), ExitStack() as cleanup:
        # Only a second Ctrl-C, or an error here, leaves any running.
        cleanup.callback(_kill_all, running)
        while True:
            while len(running) < workers and not stop.requested and (job := next(jobs, None)):
                ours, theirs = context.Pipe()
                process = context.Process(target=_work, args=(job, theirs, dict(os.environ)))  # type: ignore[attr-defined]
                try:
                    process.start()
                except (OSError, EOFError):
                    if stop.requested:  # Ctrl-C reached the fork server while it was loading
                        break
                    raise
                theirs.close()
                running[ours] = (job, process)
                listener.started(job)
            if not running:
                break
            for pipe in wait(list(running), timeout=0.2):
                assert isinstance(pipe, Connection)
                if _receive(pipe, *running[pipe], listener, stop):
                    del running[pipe]
    if stop.requested:
        raise Interrupted


def _kill_all(running: dict[Connection, tuple[Job, BaseProcess]]) -> None:
    for _, process in running.values():
        process.kill()


def _receive(
    pipe: Connection, job: Job, process: BaseProcess, listener: Listener, stop: Stop
) -> bool:
    """Pass on one message from a job, and return whether the job has ended."""
    try:
        message = pipe.recv()
    except (EOFError, OSError):
        process.join()
        message = Ending("interrupted") if stop.requested else _note_death(job, process.exitcode)
    if isinstance(message, Progress):
        if listener.progressed(job, message) or stop.requested:
            with suppress(OSError):
                pipe.send("stop")
        return False
    process.join()
    pipe.close()
    listener.ended(job, message)
    return True


def _note_death(job: Job, exit_code: int | None) -> Ending:
    cause = f"exit code {exit_code}"
    if exit_code is not None and exit_code < 0:
        cause = signal.Signals(-exit_code).name
    message = f"Its process died ({cause}). If memory ran out, lower jobs=."
    with suppress(OSError, InputError):
        folder = job.folder
        with (folder.path / "log.txt").open("a", encoding="utf-8") as log:
            print(message, file=log)
        summary = folder.read_summary()
        if summary["status"] == "running" and not folder.is_busy():
            folder.write_summary(summary | {"status": "failed", "error": message})
    return Ending("failed", message)


def attempt(job: Job, notify: Notify, stop: Stop) -> Ending:
    """Execute a job in this process, and say how it ended."""
    try:
        job.execute(notify, stop)
    except (Interrupted, KeyboardInterrupt):
        return Ending("interrupted")
    except (InputError, NotFiniteError) as error:
        return Ending("failed", str(error))
    except Exception as error:
        return Ending("failed", "".join(traceback.format_exception(error)).strip())
    return Ending("finished")


def _work(job: Job, pipe: Connection, environment: dict[str, str]) -> None:
    os.environ.update(environment)  # the fork server has that of the process's first sweep
    stop = Stop()

    def notify(progress: Progress) -> None:
        try:
            pipe.send(progress)
            stop.requested |= pipe.poll()
        except OSError:  # the launcher was killed
            stop.requested = True

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher passes Ctrl-C on
    ending = attempt(job, notify, stop)
    with suppress(OSError):
        pipe.send(ending)
    sys.stdout.flush()
