"""The files, modules and variables that a run's own code has used so far."""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.files import PACKAGE_DIR
from rlexp.core.inputs import InputResolver, file_digest
from rlexp.core.sources import is_library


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
    resolver: InputResolver
    callers: set[str]  # the files of whatever called rlexp
    began_ns: int = field(default_factory=time.time_ns)
    reads: dict[Path, Read] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)
    listed: dict[Path, bool] = field(default_factory=dict)  # whether only the agent listed it
    variables: dict[str, bool] = field(default_factory=dict)  # whether only the agent read it
    packages: tuple[str, ...] = ()  # how the paths of installed tasks and agents start
    starts_programs: bool = False  # whose writing no hook can see
    copying_at: object = None  # where the code last went through all variables
    before_change: Callable[[Path, bool], None] | None = None  # told of a write, and if it appends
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
        """Add what a worker process has recorded."""
        self.written |= written
        for path, read in reads.items():
            self.reads.setdefault(path, read)

    def check(self, *, is_last: bool = False) -> None:
        """Raise InputError if someone has edited a file that the run is still reading."""
        opened, self.recent = set(self.recent.values()), {}
        for path in list(self.reads) if is_last else opened & set(self.reads):
            read = self.reads[path]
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

    def is_watched(self, filename: str) -> bool:
        """Works on a string, for speed: it is called for every module that Python loads."""
        if is_library(filename):
            return filename.startswith(self.packages)
        return filename not in self.callers and _is_own_code(filename)

    def readers(self, frame: FrameType | None) -> list[Path]:
        """The watched files on the stack, innermost first; none while a library is imported."""
        found = []
        for each in stack_of(frame) if self.reads else ():  # watched code is itself a read
            code = each.f_code
            if self.is_watched(code.co_filename):
                found.append(absolute_path(code.co_filename))
            elif not found and code.co_name == "<module>" and is_library(code.co_filename):
                break
        return found

    def are_agents(self, readers: list[Path]) -> bool:
        """Whether all are the agent's files. Otherwise what they read counts as the task's."""
        return bool(readers) and all(p in self.reads and self.reads[p].is_agents for p in readers)


def stack_of(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@cache
def _is_own_code(filename: str) -> bool:
    is_ours = filename.startswith(f"{PACKAGE_DIR}{os.sep}")
    return not is_ours and os.path.isfile(filename)  # noqa: PTH113  # code may have no file


def absolute_path(name: Any) -> Path:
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
