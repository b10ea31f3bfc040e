"""Restores the files that a task writes, such as its own log, while rlexp only checks it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from rlexp.core import recorder


@contextmanager
def files_restored() -> Iterator[None]:
    """Covers what Python code writes, but not a file that stays open for later use."""
    if not recorder.is_recording():
        yield
        return
    recording = recorder.current()
    earlier: dict[Path, tuple[os.stat_result, Path | None] | None] = {}
    with tempfile.TemporaryDirectory() as copies:

        def keep(path: Path, only_appends: bool) -> None:
            if path not in earlier and not os.path.lexists(path):
                earlier[path] = None
            elif path not in earlier and path.is_file():
                copy = None if only_appends else Path(copies, str(len(earlier)))
                earlier[path] = path.stat(), copy and Path(shutil.copyfile(path, copy))

        recording.before_change = keep
        recording.recent.clear()
        try:
            yield
        finally:
            recording.before_change = None
            in_use = {Path(file.path) for file in psutil.Process().open_files()} if earlier else ()
            for path, kept in earlier.items():
                with suppress(OSError):
                    if path.resolve() not in in_use:
                        _restore(path, kept)


def _restore(path: Path, kept: tuple[os.stat_result, Path | None] | None) -> None:
    if kept is None:
        path.unlink()
        return
    status, copy = kept
    if copy:
        shutil.copyfile(copy, path)
    elif path.stat().st_size > status.st_size:
        os.truncate(path, status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
