"""Runs a command in a forked process, and says why if that process stalls, dies or exits."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import NoReturn

from rlexp.experiment.folder import RunFolder
from rlexp.experiment.watchdog import Activity, Heartbeat, ProcessMonitor

_EXITING_S = 60.0  # a task's thread can hold up Python's exit


def supervised(command: Callable[[], int]) -> int:
    """Returns the command's status in the process that ran it. The other exits with that status.

    Forking is safe only on Linux, and a debugger would lose sight of the command.
    """
    if sys.platform != "linux" or sys.gettrace() is not None:
        return command()
    ours, theirs = multiprocessing.Pipe()
    if pid := os.fork():
        theirs.close()
        _watch(ProcessMonitor(pid, ours))
    ours.close()
    heartbeat, status = Heartbeat(theirs), 1
    try:
        status = command()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        heartbeat.send(status)
        heartbeat.send(Activity("Python's exit", stall_s=_EXITING_S))
    return status


def _watch(child: ProcessMonitor) -> NoReturn:
    def pass_on(number: int, _frame: object) -> None:
        if child.is_stopping and number == signal.SIGINT:  # a second Ctrl-C does not wait
            child.kill()
        child.stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, pass_on)
    statuses: list[int] = []
    while not (ended := os.waitpid(child.pid, os.WNOHANG))[0]:
        wait([child.pipe], timeout=0.2)
        statuses += child.messages()
        if line := child.check():
            print(line, file=sys.stderr, flush=True)
    statuses += child.messages()
    if not statuses:
        child.kill()
        statuses.append(_explain(child, os.waitstatus_to_exitcode(ended[1])))
    child.release()
    os._exit(statuses[0])


def _explain(child: ProcessMonitor, exit_code: int) -> int:
    activity = child.activity
    if child.is_stopping:
        print("Interrupted. The same command goes on from here.", file=sys.stderr, flush=True)
        return 130
    message = child.cause_of_death(exit_code)
    if activity and activity.folder:
        RunFolder(activity.folder).mark_failed(message)
    title = activity.title if activity else "The command"
    print(f"Error: {title} failed. {message}", file=sys.stderr, flush=True)
    return 1
