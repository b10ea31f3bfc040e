"""Records what a task's or an agent's own code loads and reads, as a compiler lists its headers.

Python reports each file that is opened and each module that is run to an audit hook. An event
counts if the user's code, or that of an installed task, is on the stack.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.files import PACKAGE_DIR, cache_dir
from rlexp.core.inputs import Surroundings, file_digest, own_folders
from rlexp.core.sources import is_library
from rlexp.core.trust import run_folder_around

# These are on the stack in every run, so they count by their versions alone.
FRAMEWORKS = ("rlexp", "gymnasium", "torch", "stable_baselines3", "sb3_contrib")
_DEVICES = ("/proc/", "/sys/", "/dev/")
# What libraries read for themselves: fonts, time zones, settings and caches.
_HOUSEKEEPING = re.compile(r"^/(etc|usr/(share|lib))/|[/\\](\.cache|\.config|Caches|__pycache__)\b")
# These describe the machine or the login, and a secret must not be stored even as a digest.
_UNRECORDED_VARIABLES = re.compile(
    r"^(SLURM|XDG|LC|SSH|SDL|CUDA|PYTEST)_|KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|"
    r"(^|_)(HOME|PWD|USER|USERNAME|DISPLAY|TERM|SHELL|LANG|HOST|HOSTNAME|PORT|TMPDIR|TE?MP)$|"
    r"^(PYTHON|LD_LIBRARY_)?PATH$"
)


@dataclass
class Read:
    digest: str
    stamp: tuple[int, int] | None  # its size and time, which are quicker to compare
    is_agents: bool
    may_be_output: bool = False  # named in a setting, or opened for reading and writing
    source: bytes | None = None  # of a module
    changes: int = 0


@dataclass
class Recording:
    surroundings: Surroundings
    callers: set[str]  # the files of whatever called rlexp
    began_ns: int = field(default_factory=time.time_ns)
    reads: dict[Path, Read] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)
    listed: set[Path] = field(default_factory=set)
    variables: dict[str, bool] = field(default_factory=dict)  # whether only the agent read it
    packages: list[Path] = field(default_factory=list)  # of installed tasks and agents
    starts_programs: bool = False  # whose writing no hook can see
    recent: dict[Any, Path] = field(default_factory=dict)  # the opens since the last `check`

    def note_file(self, path: Path, *, is_agents: bool, may_be_output: bool = False) -> Read:
        if path not in self.reads:
            self.reads[path] = Read(file_digest(path), _stamp(path), is_agents, may_be_output)
        read = self.reads[path]
        read.is_agents &= is_agents
        read.may_be_output &= may_be_output
        return read

    def note_code(self, path: Path, *, is_agents: bool) -> None:
        read = self.note_file(path, is_agents=is_agents)
        if read.source is None:
            read.source = path.read_bytes()

    def absorb(self, reads: dict[Path, Read], written: set[Path]) -> None:
        """Take over what a helping process has recorded."""
        self.written |= written
        for path, read in reads.items():
            self.reads.setdefault(path, read)

    def check(self, *, is_last: bool = False) -> None:
        """Raise InputError if someone has edited a file that the run is still reading."""
        opened, self.recent = set(self.recent.values()), {}
        for path, read in list(self.reads.items()) if is_last else self._reads_of(opened):
            is_watched = read.may_be_output or path in opened
            if path in self.written or not (is_watched or read.changes):
                continue
            stamp, is_new = _stamp(path), False
            if stamp != read.stamp:
                read.stamp, is_new = stamp, read.may_be_output or file_digest(path) != read.digest
                read.changes += is_new
            # A file that changes again and again is a program's output, and not a person's edit.
            if read.changes and (read.may_be_output or self.starts_programs or read.changes > 2):
                self.written.add(path)
            elif read.changes and (is_last or not is_new):
                raise InputError(
                    f"{path} changed while this run was reading it, so the result would mix two "
                    "versions of it. Give the command again."
                )

    def _reads_of(self, paths: set[Path]) -> list[tuple[Path, Read]]:
        return [(path, self.reads[path]) for path in paths if path in self.reads]

    def is_watched(self, filename: str) -> bool:
        path = _code_path(filename)
        if path is None or filename in self.callers:
            return False
        return not _is_library(path) or any(map(path.is_relative_to, self.packages))

    def readers(self, frame: FrameType | None) -> list[Path]:
        """The watched files on the stack, innermost first, unless a library is loading itself."""
        found = []
        for each in _stack(frame):
            if self.is_watched(filename := each.f_code.co_filename):
                found.append(_absolute(filename))
            elif not found and each.f_code.co_name == "<module>" and _code_path(filename):
                break
        return found

    def are_agents(self, readers: list[Path]) -> bool:
        """Anything that the task has a hand in is the task's."""
        return bool(readers) and all(p in self.reads and self.reads[p].is_agents for p in readers)


_recording: Recording | None = None
_in_hook = threading.local()


def start() -> Recording:
    """Begin afresh, in today's working folder and environment."""
    global _recording
    _install()
    callers = {frame.f_code.co_filename for frame in _stack(sys._getframe())}
    _recording = Recording(Surroundings(own_folders(), dict(os.environ)), callers)
    return _recording


def stop() -> None:
    global _recording
    _recording = None


def current() -> Recording:
    return _recording or start()


def note_module(files: Sequence[Path], *, is_agents: bool) -> None:
    """A config names the module that `sources.module_files` gave these files for."""
    if (recording := _recording) is None or not files:
        return
    home = files[0].parent if files[0].name == "__init__.py" else files[0]
    if home.stem not in FRAMEWORKS:
        if is_library(home) and home not in recording.packages:
            recording.packages.append(home)
        for path in filter(Path.is_file, files):
            recording.note_code(_absolute(path), is_agents=is_agents)


@cache
def _install() -> None:
    """An audit hook cannot be taken out again, so it idles while nothing is recorded."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _HANDLERS and (recording := _recording):
            if event == "open" and arguments in recording.recent:
                return
            if not getattr(_in_hook, "is_set", False):
                _in_hook.is_set = True
                try:
                    _HANDLERS[event](recording, sys._getframe().f_back, *arguments)
                finally:
                    _in_hook.is_set = False

    class WatchedEnviron(os._Environ):
        def __getitem__(self, name: str) -> str:
            if (recording := _recording) and name not in recording.variables:
                _on_variable(recording, sys._getframe(1), name)
            return super().__getitem__(name)

    sys.addaudithook(hook)
    os.environ.__class__ = WatchedEnviron  # reading a variable raises no audit event


def _on_open(recording: Recording, frame: FrameType, name: Any, mode: Any, flags: int) -> None:
    if isinstance(name, int):
        return
    if frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        if name.endswith(".pyc") and "site-packages" not in name and not flags & os.O_WRONLY:
            _drop_stale_bytecode(name)
        return
    if not (readers := recording.readers(frame)):
        return
    path = _absolute(name)
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL):
        recording.written.add(path)
    elif _is_input(recording, frame, path):
        is_agents, writable = recording.are_agents(readers), bool(flags & os.O_RDWR)
        read = recording.note_file(path, is_agents=is_agents, may_be_output=writable)
        if recording.starts_programs and read.stamp and read.stamp[1] > recording.began_ns:
            recording.written.add(path)
    recording.recent[name, mode, flags] = path


def _is_input(recording: Recording, frame: FrameType, path: Path) -> bool:
    text = str(path)
    if text.startswith(_DEVICES) or (os.path.exists(path) and not os.path.isfile(path)):  # noqa: PTH110, PTH113
        return False
    if any(map(path.is_relative_to, recording.packages)):
        return "__pycache__" not in path.parts
    if is_library(path) or path.is_relative_to(PACKAGE_DIR) or path.is_relative_to(cache_dir()):
        return False
    return not _HOUSEKEEPING.search(text) or _direct_caller(recording, frame) is not None


def _on_exec(recording: Recording, frame: FrameType, code: Any) -> None:
    filename = getattr(code, "co_filename", "<>")
    if recording.is_watched(filename):
        path = _absolute(filename)
        if run := run_folder_around(path):
            raise InputError(f"{path} lies in the run folder {run}, and rlexp runs no code there.")
        if path not in recording.reads or recording.reads[path].source is None:
            recording.note_code(path, is_agents=recording.are_agents(recording.readers(frame)))


def _on_native(recording: Recording, frame: FrameType, name: Any, *, is_data: bool = False) -> None:
    """Compiled code opens these by itself: a shared library, or a database."""
    if isinstance(name, str | os.PathLike) and (readers := recording.readers(frame)):
        path = _absolute(name)
        if os.path.isfile(path) and _is_input(recording, frame, path):  # noqa: PTH113
            is_agents = recording.are_agents(readers)
            recording.note_file(path, is_agents=is_agents, may_be_output=is_data)


def _on_listing(recording: Recording, frame: FrameType, name: Any) -> None:
    is_import = frame and frame.f_code.co_filename.startswith("<frozen importlib")
    if not is_import and not isinstance(name, int) and recording.readers(frame):
        recording.listed.add(_absolute(name or "."))


def _on_change(recording: Recording, frame: FrameType, *arguments: Any) -> None:
    """A file is renamed or removed."""
    names = [name for name in arguments if isinstance(name, str | bytes | os.PathLike)]
    if recording.readers(frame):
        recording.written |= {_absolute(name) for name in names}


def _on_program(recording: Recording, frame: FrameType, *_: Any) -> None:
    recording.starts_programs |= _direct_caller(recording, frame) is not None


def _on_variable(recording: Recording, frame: FrameType, name: str) -> None:
    reader = _direct_caller(recording, frame)
    if reader is None or not isinstance(name, str) or _UNRECORDED_VARIABLES.search(name.upper()):
        return
    # A copy of the whole environment reads variables that the code never asks for by name.
    quoted = re.compile(rb"""["']%s["']""" % re.escape(os.fsencode(name)))
    if any(read.source and quoted.search(read.source) for read in list(recording.reads.values())):
        recording.variables[name] = recording.are_agents([reader])


_HANDLERS: dict[str, Any] = {
    "open": _on_open,
    "exec": _on_exec,
    "import": lambda recording, frame, _, path, *__: _on_native(recording, frame, path),
    "ctypes.dlopen": _on_native,
    "sqlite3.connect": lambda *arguments: _on_native(*arguments, is_data=True),
    "os.listdir": _on_listing,
    "os.scandir": _on_listing,
    "os.rename": _on_change,
    "os.remove": _on_change,
    "os.chdir": lambda recording, *_: recording.recent.clear(),
    "os.system": _on_program,
    "subprocess.Popen": _on_program,
    "socket.connect": _on_program,
}


def _direct_caller(recording: Recording, frame: FrameType | None) -> Path | None:
    """The watched file that made this call, with only the standard library in between."""
    for each in _stack(frame):
        if recording.is_watched(each.f_code.co_filename):
            return _absolute(each.f_code.co_filename)
        if str(each.f_globals.get("__name__")).partition(".")[0] not in _STANDARD_MODULES:
            break
    return None


_STANDARD_MODULES = sys.stdlib_module_names - {"importlib", "_frozen_importlib"}


def _drop_stale_bytecode(bytecode: str) -> None:
    """Python goes by size and whole seconds, and would miss a quick edit of one digit."""
    with suppress(OSError, ValueError):
        path = Path(bytecode)
        if Path(source_from_cache(bytecode)).stat().st_mtime_ns > path.stat().st_mtime_ns:
            path.unlink()


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@cache
def _code_path(filename: str) -> Path | None:
    """None for rlexp's own code, and for code that has no file."""
    path = _absolute(filename)
    return path if os.path.isfile(path) and not path.is_relative_to(PACKAGE_DIR) else None  # noqa: PTH113


_is_library = cache(is_library)


def _absolute(name: Any) -> Path:
    """Links are not followed, since pointing one elsewhere changes the input."""
    return Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100


def has_changed(path: Path, read: Read) -> bool:
    return bool(read.changes) or _stamp(path) != read.stamp


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
