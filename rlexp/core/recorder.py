"""Records what a task's or an agent's own code loads and reads, so that a run knows its inputs.

Python reports each file that is opened and each module that is run to an audit hook. An event
counts if the user's code, or that of an installed task, is on the stack.
"""

import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any, cast

from rlexp.core.errors import InputError
from rlexp.core.files import PACKAGE_DIR, cache_dir
from rlexp.core.inputs import InputResolver, own_folders
from rlexp.core.reads import Recording, absolute_path, stack_of
from rlexp.core.sources import is_library
from rlexp.core.trust import run_folder_around

# These are on the stack in every run, so they count by their versions alone.
_FRAMEWORKS = ("rlexp", "gymnasium", "torch", "stable_baselines3", "sb3_contrib")
_STANDARD_MODULES = sys.stdlib_module_names - {"importlib", "_frozen_importlib"}
_DEVICES = ("/proc/", "/sys/", "/dev/")
# What libraries read for themselves: fonts, time zones, settings and caches, but not data sets.
_HOUSEKEEPING = re.compile(r"^/(etc|usr)/|[/\\](\.cache|\.config|Caches|__pycache__)\b")
_DATA = (".csv", ".npy", ".npz", ".parquet", ".h5", ".pkl", ".pt", ".txt")
_SECRETS = r"_KEY$|(^|_)TOKEN$|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL"
_OF_THE_MACHINE = (
    r"^(SLURM|XDG|LC|SSH|SDL|CUDA|PYTEST)_|(^|_)(HOME|USER|USERNAME|DISPLAY|HOST|HOSTNAME|PORT)$|"
    r"^(PWD|TERM|SHELL|LANG|TMPDIR|TE?MP|(PYTHON|LD_LIBRARY_)?PATH)$"
)
_UNRECORDED_VARIABLES = re.compile(f"{_SECRETS}|{_OF_THE_MACHINE}")
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL

_recording: Recording | None = None
_in_hook = threading.local()


def start() -> Recording:
    """Begin afresh, in today's working folder and environment."""
    global _recording
    _install()
    callers = {frame.f_code.co_filename for frame in stack_of(sys._getframe())}
    _recording = Recording(InputResolver(own_folders(), dict(os.environ)), callers)
    return _recording


def stop() -> None:
    global _recording
    _recording = None


def is_recording() -> bool:
    return _recording is not None


def current() -> Recording:
    return _recording or start()


def set_variable(name: str, value: str) -> None:
    """As if the user had set it before the command."""
    os.environ[name] = cast(dict, current().resolver.variables)[name] = value


@contextmanager
def paused() -> Iterator[None]:
    """Nothing that this thread does meanwhile is recorded."""
    earlier, _in_hook.is_set = getattr(_in_hook, "is_set", False), True
    try:
        yield
    finally:
        _in_hook.is_set = earlier


def note_module(files: Sequence[Path], *, is_agents: bool) -> None:
    """A config names the module that `sources.module_files` gave these files for."""
    if (recording := _recording) is None or not files:
        return
    home = files[0].parent if files[0].name == "__init__.py" else files[0]
    if home.stem not in _FRAMEWORKS:
        start = f"{home}{os.sep}" if home.is_dir() else str(home)
        if is_library(home) and start not in recording.packages:
            recording.packages += (start,)
        for path in filter(Path.is_file, files):
            recording.note_code(absolute_path(path), is_agents=is_agents)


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

    # Asking for a variable, or whether a file exists, raises no audit event by itself.
    class WatchedEnviron(os._Environ):
        def __getitem__(self, name: str) -> str:
            hook("variable", (name,))
            return super().__getitem__(name)

        def __iter__(self) -> Iterator[str]:
            hook("all variables", ())
            return super().__iter__()

    stat = os.stat

    @wraps(stat)
    def watched_stat(path: Any, **options: Any) -> os.stat_result:
        if _recording and _recording.reads:
            hook("stat", (path,))
        return stat(path, **options)

    sys.addaudithook(hook)
    os.environ.__class__, os.stat = WatchedEnviron, watched_stat
    for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        functions |= {watched_stat} if stat in functions else set()


def _on_open(recording: Recording, frame: FrameType, name: Any, mode: Any, flags: int) -> None:
    if isinstance(name, int):
        return
    if frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        if name.endswith(".pyc") and not is_library(name) and not flags & os.O_WRONLY:
            _drop_stale_bytecode(name)
        return
    if flags & (_WRITING | os.O_RDWR):
        _before_change(recording, name, only_appends=bool(flags & os.O_APPEND))
    readers = recording.readers(frame)
    if not readers and not (recording.reads and _is_in_thread_pool(frame)):
        return
    path = absolute_path(name)
    if flags & _WRITING:
        recording.written.add(path)
    elif _is_input(recording, frame, path):
        is_agents, writable = recording.are_agents(readers), bool(flags & os.O_RDWR)
        read = recording.note_file(path, is_agents=is_agents, may_be_output=writable)
        if recording.starts_programs and read.stamp and read.stamp[1] > recording.began_ns:
            recording.written.add(path)
    recording.recent[name, mode, flags] = path


def _before_change(recording: Recording, name: Any, *, only_appends: bool = False) -> None:
    if recording.before_change and _is_input(recording, None, path := absolute_path(name)):
        recording.before_change(path, only_appends)


def _is_in_thread_pool(frame: FrameType) -> bool:
    """As in `pool.map(np.loadtxt, files)`, where none of the user's code is on the stack."""
    pools = ("concurrent.futures.thread", "multiprocessing.pool")
    return any(each.f_globals.get("__name__") in pools for each in stack_of(frame))


def _is_input(recording: Recording, frame: FrameType | None, path: Path) -> bool:
    text = str(path)
    if text.startswith(_DEVICES) or (os.path.exists(path) and not os.path.isfile(path)):  # noqa: PTH110, PTH113
        return False
    if text.startswith(recording.packages):
        return "__pycache__" not in path.parts
    if is_library(path) or path.is_relative_to(PACKAGE_DIR) or path.is_relative_to(cache_dir()):
        return False
    is_housekeeping = _HOUSEKEEPING.search(text) and path.suffix not in _DATA
    return not is_housekeeping or _direct_caller(recording, frame) is not None


def _on_stat(recording: Recording, frame: FrameType, name: Any) -> None:
    if isinstance(name, str | os.PathLike) and _direct_caller(recording, frame.f_back):
        path = absolute_path(name)
        if path not in recording.reads and _is_input(recording, frame.f_back, path):
            is_agents = recording.are_agents(recording.readers(frame))
            recording.note_file(path, is_agents=is_agents, may_be_output=True)


def _on_exec(recording: Recording, frame: FrameType, code: Any) -> None:
    filename = getattr(code, "co_filename", "<>")
    if recording.is_watched(filename):
        path = absolute_path(filename)
        if run := run_folder_around(path):
            raise InputError(f"{path} lies in the run folder {run}, and rlexp runs no code there.")
        if path not in recording.reads or recording.reads[path].source is None:
            recording.note_code(path, is_agents=recording.are_agents(recording.readers(frame)))


def _on_native(recording: Recording, frame: FrameType, name: Any, *, is_data: bool = False) -> None:
    """Compiled code opens these by itself: a shared library, or a database."""
    if name and isinstance(name, str | os.PathLike) and (readers := recording.readers(frame)):
        path = absolute_path(name)
        if os.path.isfile(path) and _is_input(recording, frame, path):  # noqa: PTH113
            is_agents = recording.are_agents(readers)
            recording.note_file(path, is_agents=is_agents, may_be_output=is_data)


def _on_listing(recording: Recording, frame: FrameType, name: Any) -> None:
    if recording.reads and not isinstance(name, int) and _direct_caller(recording, frame):
        is_agents = recording.are_agents(recording.readers(frame))
        recording.listed.setdefault(absolute_path(name or "."), is_agents)


def _on_change(recording: Recording, frame: FrameType, *arguments: Any) -> None:
    """A file is renamed or removed."""
    names = [name for name in arguments if isinstance(name, str | bytes | os.PathLike)]
    for name in names:
        _before_change(recording, name)
    if recording.readers(frame):
        recording.written.update(map(absolute_path, names))


def _on_program(recording: Recording, frame: FrameType, command: Any = ()) -> None:
    """Files on its command line, such as a script, are its inputs unless it changes them."""
    if _direct_caller(recording, frame):
        recording.starts_programs = True
        parts = command if isinstance(command, list | tuple) else [command]
        for word in " ".join(map(os.fsdecode, parts)).split():
            if word != sys.executable:
                _on_native(recording, frame, word.strip("\"'"), is_data=True)


def _on_variable(recording: Recording, frame: FrameType, name: str) -> None:
    if not recording.reads or name in recording.variables or not isinstance(name, str):
        return
    reader = _direct_caller(recording, frame.f_back)
    # A copy of the whole environment reads variables that the code never asks for.
    is_asked_for = reader and recording.copying_at != (reader.f_code, reader.f_lasti)
    if is_asked_for and not _UNRECORDED_VARIABLES.search(name.upper()):
        recording.variables[name] = recording.are_agents(recording.readers(frame))


def _on_all_variables(recording: Recording, frame: FrameType) -> None:
    if reader := _direct_caller(recording, frame.f_back):
        recording.copying_at = reader.f_code, reader.f_lasti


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
    "subprocess.Popen": lambda recording, frame, _, argv, *__: _on_program(recording, frame, argv),
    "socket.connect": lambda recording, frame, *_: _on_program(recording, frame),
    "stat": _on_stat,
    "variable": _on_variable,
    "all variables": _on_all_variables,
}


def _direct_caller(recording: Recording, frame: FrameType | None) -> FrameType | None:
    """The watched code that made this call, with only the standard library in between."""
    for each in stack_of(frame):
        if recording.is_watched(each.f_code.co_filename):
            return each
        if str(each.f_globals.get("__name__")).partition(".")[0] not in _STANDARD_MODULES:
            break
    return None


def _drop_stale_bytecode(bytecode: str) -> None:
    """Python goes by size and whole seconds, and would miss a quick edit of one digit."""
    with suppress(OSError, ValueError):
        path = Path(bytecode)
        if Path(source_from_cache(bytecode)).stat().st_mtime_ns > path.stat().st_mtime_ns:
            path.unlink()
