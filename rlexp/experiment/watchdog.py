"""Lets one process monitor another, to report a stall or a crash and to leave no orphan.

A command monitors its own work this way, and a sweep each of its jobs.
"""

import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import IO, Any, NamedTuple, cast

import psutil

from rlexp.core.files import PACKAGE_DIR
from rlexp.core.sources import is_library

_WARN_AFTER_S = 20.0
_PING_EVERY_S = 1.0
# How long a process may stall after a request to stop: in a job, and while it may be saving.
_GRACE_S, _LONG_GRACE_S = 5.0, 60.0


class Activity(NamedTuple):
    """What a process is doing, and how long it may stall while it does."""

    title: str
    folder: Path | None = None
    stall_s: float | None = None  # after this long without progress, it is killed


class Ping(NamedTuple):
    has_moved: bool
    place: str


class Heartbeat:
    """Lives in the monitored process. Its thread reports whether the main thread makes progress."""

    def __init__(self, pipe: Connection) -> None:
        global _heartbeat
        _heartbeat, self.pipe, self._sending = self, pipe, threading.Lock()
        self.activity: Activity | None = None
        self.has_moved = False  # set by `report_progress`, in case its stack looks unchanged
        signal.signal(signal.SIGINT, lambda *_: None)  # the monitor passes Ctrl-C on as SIGTERM
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=self._ping_forever, daemon=True).start()

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self.pipe.send(message)

    def _ping_forever(self) -> None:
        main, position = cast(int, threading.main_thread().ident), None
        with suppress(EOFError, OSError):  # the monitor is gone, and its reaper ends this process
            while True:
                if self.pipe.poll(_PING_EVERY_S) and self.pipe.recv() == "stop":
                    if hasattr(signal, "pthread_kill"):  # which also wakes it from a sleep
                        signal.pthread_kill(main, signal.SIGTERM)
                    else:
                        _thread.interrupt_main(signal.SIGTERM)
                earlier, (position, place) = position, _position(sys._current_frames().get(main))
                self.send(Ping(self.has_moved or position is None or position != earlier, place))
                self.has_moved = False


_heartbeat: Heartbeat | None = None


@contextmanager
def report_activity(activity: Activity | None) -> Iterator[None]:
    """Tell this process's monitor, if it has one. With None, no stall is counted."""
    if (heartbeat := _heartbeat) is None:
        yield
        return
    earlier, heartbeat.activity = heartbeat.activity, activity
    heartbeat.send(activity)
    try:
        yield
    finally:
        heartbeat.activity = earlier
        heartbeat.send(earlier)


def report_progress() -> None:
    if _heartbeat is not None:
        _heartbeat.has_moved = True


def _position(frame: FrameType | None) -> tuple[Any, str]:
    """The call that rlexp is waiting on, or None at a debugger's prompt; and its place in words."""
    callee, frames = None, []
    while frame and not frame.f_code.co_filename.startswith(f"{PACKAGE_DIR}{os.sep}"):
        if frame.f_globals.get("__name__") == "bdb":
            return None, ""
        frames.append(callee := frame)
        frame = frame.f_back
    own = (f for f in frames if not is_library(Path(f.f_code.co_filename)))
    if (shown := next(own, callee or frame)) is None:
        return None, ""
    place = f"{shown.f_code.co_name} ({Path(shown.f_code.co_filename).name}, line {shown.f_lineno})"
    return callee or (frame, shown.f_lasti), place


class ProcessMonitor:
    """Reads another process's heartbeat, and stops or kills that process."""

    def __init__(self, pid: int, pipe: Connection, activity: Activity | None = None) -> None:
        self.pid, self.pipe, self.activity = pid, pipe, activity
        self.kill_reason = ""  # if this monitor killed it
        self.is_stopping = False
        self._stalled_s, self._place, self._has_warned = 0.0, "", False
        self._checked_at = time.monotonic()
        self._process_tree: set[psutil.Process] = set()
        self._update_process_tree()
        _tell_reaper(pid)

    def messages(self) -> Iterator[Any]:
        """Those that have arrived, other than pings and changes of activity."""
        with suppress(EOFError, OSError):
            while self.pipe.poll():
                message = self.pipe.recv()
                if not isinstance(message, Ping) or message.has_moved:
                    self._stalled_s, self._has_warned = 0.0, False
                if isinstance(message, Ping):
                    self._place = message.place
                    self._update_process_tree()
                elif isinstance(message, Activity | None):
                    self.activity, self._place = message, ""
                else:
                    yield message

    def check(self) -> str | None:
        """Call several times a second. Ends a stalled process, and gives a line to print once."""
        now = time.monotonic()
        self._stalled_s += min(now - self._checked_at, _PING_EVERY_S)  # the machine may have slept
        self._checked_at = now
        stall_s = self.activity and self.activity.stall_s
        where = f" in {self._place}" if self._place else ""
        stalled = f"stalled for {self._stalled_s:.0f} s{where}"
        if self.is_stopping and self._stalled_s > (_GRACE_S if self.activity else _LONG_GRACE_S):
            self.kill()
        elif stall_s and self._stalled_s > stall_s + _PING_EVERY_S:
            self.kill_reason = f"It {stalled}, and was ended. If it is only slow, raise stall_s=."
            self.kill()
        elif self.activity and self._stalled_s > _WARN_AFTER_S and not self._has_warned:
            self._has_warned = True
            if self._place.startswith("compile (dispatcher.py"):  # Numba's
                return f"{self.activity.title} is compiling. Later runs will find that done."
            fate = f" After stall_s={stall_s:g} it is ended." if stall_s else ""
            return f"{self.activity.title} has {stalled}.{fate}"
        return None

    def stop(self) -> None:
        """Ask it to save a checkpoint and end."""
        if not self.is_stopping:
            self.is_stopping = True
            with suppress(OSError):
                self.pipe.send("stop")

    def kill(self) -> None:
        """With any programs that it has started, even if it has died before them."""
        self._update_process_tree()
        for process in self._process_tree:
            with suppress(psutil.Error):
                process.kill()

    def release(self) -> None:
        self.pipe.close()
        _tell_reaper(-self.pid)

    def cause_of_death(self, exit_code: int | None) -> str:
        """Why it ended without reporting a result."""
        if self.kill_reason:
            return self.kill_reason
        if exit_code is None or exit_code >= 0:
            return f"Its process exited with code {exit_code}. Look for a call of exit in its code."
        name = signal.Signals(-exit_code).name
        is_memory = name == "SIGKILL"
        advice = "If memory ran out, lower jobs=." if is_memory else "Check its compiled code."
        return f"Its process died ({name}). {advice}"

    def _update_process_tree(self) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            self._process_tree |= {process, *process.children(recursive=True)}


def collect_in_subprocess[T](items: Iterator[T], timeout_s: float) -> list[T]:
    """What `items` yields in a forked process, until that ends, dies or times out.

    The first item may take as long as this process's monitor allows.
    Only a monitored process forks, and only before a library has started threads.
    """
    if _heartbeat is None or sys.platform != "linux" or psutil.Process().num_threads() > 2:
        return list(items)
    ours, theirs = multiprocessing.Pipe(duplex=False)
    sys.stdout.flush()
    with warnings.catch_warnings(action="ignore"):  # the child needs no lock of the heartbeat's
        pid = os.fork()
    if pid == 0:
        try:
            for item in items:
                theirs.send(item)
        finally:
            os._exit(0)
    theirs.close()
    found: list[T] = []
    try:
        found.append(ours.recv())
        with report_activity(None):
            while ours.poll(timeout_s):
                found.append(ours.recv())
        for child in psutil.Process(pid).children(recursive=True):
            child.kill()
    except EOFError, psutil.Error:
        pass
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        ours.close()
    return found


@contextmanager
def muted() -> Iterator[None]:
    """Drops what a task prints while rlexp only checks it."""
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        yield


def _tell_reaper(pid: int) -> None:
    """A negative `pid` says that this process has ended, and need not be killed."""
    with suppress(OSError):
        _reaper(os.getpid()).write(b"%d\n" % pid)


@cache
def _reaper(_owner: int) -> IO[bytes]:
    script = Path(__file__).with_name("reaper.py")
    process = subprocess.Popen(
        [sys.executable, "-P", str(script)], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL, bufsize=0, start_new_session=True,
    )  # fmt: skip
    process.returncode = 0  # it outlives this process on purpose, so Popen need not warn of it
    return cast(IO[bytes], process.stdin)
