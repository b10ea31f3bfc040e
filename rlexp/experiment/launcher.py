"""Runs jobs side by side, a process each, so that a crash in one leaves the others running."""

import multiprocessing
import os
import pickle
import signal
import sys
import traceback
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple, Protocol, cast

import psutil

from rlexp.core import recorder
from rlexp.core.errors import InputError, NotFiniteError
from rlexp.core.plugins import describe
from rlexp.core.sources import is_library, module_files
from rlexp.experiment.jobs import Job, Notify
from rlexp.experiment.progress import Interrupted, Progress, Stop
from rlexp.experiment.watchdog import Activity, Heartbeat, ProcessMonitor, report_activity

_PROCESS_BYTES = 600_000_000  # a job's libraries and simulator
_EXITING_S = 5.0  # for a job's process to end, once the job has


class JobResult(NamedTuple):
    status: str  # finished, failed or interrupted
    message: str = ""


class Listener(Protocol):
    def started(self, job: Job) -> None: ...

    def progressed(self, job: Job, progress: Progress) -> bool:
        """Return True to stop the job."""

    def say(self, line: str) -> None: ...

    def ended(self, job: Job, result: JobResult) -> None: ...


class _Worker(NamedTuple):
    job: Job
    process: BaseProcess
    monitor: ProcessMonitor


def _usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1


def default_workers(jobs: Sequence[Job]) -> int:
    """As many as the cores and the free memory allow."""
    if any(job.config.env.exists_once for job in jobs):
        return 1
    largest = _PROCESS_BYTES + max(job.memory_bytes() for job in jobs)
    return max(1, min(_usable_cores(), psutil.virtual_memory().available // largest))


def share_spare_cores(jobs: Sequence[Job], workers: int | None) -> None:
    """Fewer jobs than cores take the rest too, unless the user has said how many to use."""
    for job in jobs:
        job.cores = 1 if workers else max(1, _usable_cores() // len(jobs))


def unlocked_first(jobs: Iterable[Job]) -> Iterator[Job]:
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
        shared = sorted(filter(_is_preloadable, set(preload)))
        context.set_forkserver_preload([*shared, "rlexp.experiment.preload"])
    environment = dict(recorder.current().resolver.variables)
    running: list[_Worker] = []
    stop = Stop()
    with stop.on_signals(), ExitStack() as cleanup:
        # Only a second Ctrl-C, or an error here, leaves any running.
        cleanup.callback(_kill_all, running)
        while True:
            while len(running) < workers and not stop.requested and (job := next(jobs, None)):
                ours, theirs = context.Pipe()
                arguments = (pickle.dumps(job), theirs, environment)
                process = context.Process(target=_work, args=arguments)  # type: ignore[attr-defined]
                try:
                    process.start()
                except OSError, EOFError:
                    if stop.requested:  # Ctrl-C reached the fork server while it was loading
                        break
                    raise
                theirs.close()
                monitor = ProcessMonitor(process.pid, cast(Connection, ours), _activity(job))
                running.append(_Worker(job, process, monitor))
                listener.started(job)
            if not running:
                break
            wait([worker.monitor.pipe for worker in running], timeout=0.2)
            running[:] = [worker for worker in running if not _poll(worker, listener, stop)]
    if stop.requested:
        raise Interrupted


def _kill_all(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.monitor.kill()


def _is_preloadable(module: str) -> bool:
    """Each job loads the user's own modules by itself, so that it can record them."""
    return module.startswith("rlexp.") or any(map(is_library, module_files(module)))


def _poll(worker: _Worker, listener: Listener, stop: Stop) -> bool:
    """Pass on a job's messages, and return whether the job has ended."""
    job, process, monitor = worker
    is_alive, result = process.is_alive(), None
    for message in monitor.messages():
        if isinstance(message, JobResult):
            result = message
        elif listener.progressed(job, message):
            monitor.stop()
    if result is None and is_alive:
        if stop.requested:
            monitor.stop()
        if line := monitor.check():
            listener.say(line)
        return False
    process.join(_EXITING_S)
    if result is None or process.is_alive():
        monitor.kill()
    monitor.release()
    if result is None and (stop.requested or monitor.is_stopping):
        result = JobResult("interrupted")
    elif result is None:
        result = JobResult("failed", monitor.cause_of_death(process.exitcode))
        job.folder.mark_failed(result.message)
    listener.ended(job, result)
    return True


def _activity(job: Job) -> Activity:
    return Activity(job.title, job.folder.path, job.stall_s)


def attempt(job: Job | bytes, notify: Notify, stop: Stop) -> JobResult:
    """Execute a job in this process, and say how it ended.

    A pickled job is recorded from its first import on.
    """
    try:
        if isinstance(job, bytes):
            recorder.start()
            job = cast(Job, pickle.loads(job))
        with report_activity(_activity(job)):
            from rlexp.experiment.run import execute  # slow, and planning does not need it

            execute(job, notify, stop)
    except Interrupted, KeyboardInterrupt:
        return JobResult("interrupted")
    except (InputError, NotFiniteError) as error:
        return JobResult("failed", str(error))
    except SystemExit as error:
        return JobResult("failed", f"Its code called exit before it finished: {describe(error)}.")
    except MemoryError as error:
        return JobResult("failed", f"Memory ran out: {describe(error)}. Use smaller sizes.")
    except Exception as error:
        return JobResult("failed", "".join(traceback.format_exception(error)).strip())
    return JobResult("finished")


def _work(job: bytes, pipe: Connection, environment: dict[str, str]) -> None:
    os.environ.clear()  # the fork server has that of the process's first sweep
    os.environ.update(environment)
    heartbeat = Heartbeat(pipe)
    result = attempt(job, heartbeat.send, Stop())
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    heartbeat.send(result)
    sys.stdout.flush()
