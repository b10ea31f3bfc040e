"""Writes into the user's folders, and replaces only what rlexp itself wrote there.

A file is rlexp's while it has the name and the bytes that rlexp gave it. Once edited, it is the
user's.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from rlexp.core.errors import InputError
from rlexp.core.files import atomic_write, cache_dir, read_limited, write_text

may_overwrite = ContextVar("may_overwrite", default=False)
"""Whether the command was given overwrite=true."""

_MANIFEST = ".rlexp-files.json"


def check_replaceable(*paths: Path) -> None:
    """Raise InputError unless each of these single files may be written."""
    if present := [path for path in paths if os.path.lexists(path)]:
        written: set[str] = set()
        with suppress(OSError):
            written = set(_register().read_text(encoding="ascii", errors="replace").split())
        _refuse(path for path in present if _fingerprint(path) not in written)


@contextmanager
def write_output(path: Path) -> Iterator[IO[bytes]]:
    """Write a single file, after `check_replaceable`. The user's cache folder remembers it."""
    with atomic_write(path) as file:
        yield file
    with suppress(OSError):  # without the cache, replacing it takes overwrite=true
        cache_dir().mkdir(parents=True, exist_ok=True)
        with _register().open("a", encoding="ascii") as register:
            register.write(f"{_fingerprint(path)}\n")


class OutputFolder:
    """A folder of results. It lists rlexp's files in a hidden one, which moves with it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._written: dict[str, str] = {}  # name -> fingerprint
        with suppress(OSError, ValueError, TypeError, InputError):
            self._written = dict(json.loads(read_limited(path / _MANIFEST)))

    @property
    def has_manifest(self) -> bool:
        return bool(self._written)

    def names(self) -> list[str]:
        """Of the files here that rlexp wrote, edited since or not."""
        return [path.name for path in sorted(self.path.glob("*")) if path.name in self._written]

    def is_ours(self, name: str) -> bool:
        return self._written.get(name) == _fingerprint(self.path / name)

    def check_replaceable(self, names: Iterable[str]) -> None:
        present = (name for name in names if os.path.lexists(self.path / name))
        _refuse(self.path / name for name in present if not self.is_ours(name))

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files, as they are now, as rlexp's."""
        self._written |= {name: _fingerprint(self.path / name) for name in names}

    @contextmanager
    def writing(self, names: Iterable[str]) -> Iterator[None]:
        """Within it, write or remove the files with these names."""
        names = list(names)
        before = {name: _fingerprint(self.path / name) for name in names}
        try:
            yield
            before.clear()
        finally:  # after an error, only those that were reached have become ours
            self.adopt(n for n in names if before.get(n) != _fingerprint(self.path / n))
            kept = {name: self._written[name] for name in self.names()}
            write_text(self.path / _MANIFEST, json.dumps(kept, indent=1))


def _refuse(users_files: Iterable[Path]) -> None:
    for path in users_files:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} exists, and is no plain file. Choose another name.")
        if not may_overwrite.get():
            raise InputError(
                f"{path} was not written by rlexp, or has been edited since. Move it, write "
                "somewhere else, or add overwrite=true to replace it."
            )


def _fingerprint(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return "none"
    with path.open("rb") as file:
        named = hashlib.sha256(os.fsencode(path.name))
        return hashlib.file_digest(file, lambda: named).hexdigest()[:32]


def _register() -> Path:
    return cache_dir() / "written_files.txt"
