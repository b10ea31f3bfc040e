"""Starts the logger's process for a command, and tells it which runs to follow."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.watchdog import report_activity

_NO_TELEMETRY = {"WANDB_ERROR_REPORTING": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
_SILENT_WAIT_S = 5.0


class LoggerProcess:
    """Does nothing until it is given a job that has a logger."""

    def __init__(self, jobs: Iterable[TrainJob] = ()) -> None:
        self._jobs: list[TrainJob] = []
        self._process: subprocess.Popen[bytes] | None = None
        for job in jobs:
            self.follow(job)

    def follow(self, job: TrainJob) -> TrainJob:
        if job.logger:
            self._jobs.append(job)
            self._send(job)
        return job

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in self._jobs:  # another launcher may have given its folder another name
            self._send(job)
        if (process := self._process) is None:
            return
        try:
            with report_activity(None):  # the process keeps its own time limit
                outcome = _wait_for(process)
        finally:
            process.kill()
        if process.returncode:
            outcome = "Warning: the logger's process died. The same command sends the runs again."
        if outcome:
            print(outcome, file=sys.stderr, flush=True)

    def _send(self, job: TrainJob) -> None:
        try:
            # In a session of its own, so that it outlasts Ctrl-C and sends the last curves.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-m", "rlexp.experiment.loggers.worker"], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, env=_NO_TELEMETRY | os.environ, start_new_session=True,
                bufsize=0,
            )  # fmt: skip
        except OSError as error:
            print(f"Warning: the logger could not start for {job.title}: {error}", file=sys.stderr)
            return
        assert self._process.stdin
        with suppress(OSError):  # its death is reported at the end
            self._process.stdin.write(pickle.dumps((job.folder.path.absolute(), job.logger)))


def _wait_for(process: subprocess.Popen[bytes]) -> str:
    try:
        outcome = process.communicate(pickle.dumps(None), _SILENT_WAIT_S)[0]
    except subprocess.TimeoutExpired:
        print("Waiting for the logger. Ctrl-C loses no result.", file=sys.stderr, flush=True)
        outcome = process.communicate()[0]
    return outcome.decode(errors="replace").strip()
