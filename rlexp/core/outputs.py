"""Writes into the user's folders, and replaces only what rlexp itself wrote there.

A file is rlexp's while it has the name and the bytes that rlexp gave it. Once edited, it is the
user's.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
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
        self._written: dict[str, str] = {}  # name -> its fingerprints, with spaces between
        with suppress(OSError, ValueError, AttributeError, InputError):
            manifest = json.loads(read_limited(path / _MANIFEST))
            self._written = {name: str(fingerprints) for name, fingerprints in manifest.items()}

    @property
    def has_manifest(self) -> bool:
        return bool(self._written)

    def names(self) -> list[str]:
        """The files here that rlexp wrote, whether or not they have been edited since."""
        return [path.name for path in sorted(self.path.glob("*")) if path.name in self._written]

    def is_ours(self, name: str) -> bool:
        return _fingerprint(self.path / name) in self._written.get(name, "").split()

    def check_replaceable(self, names: Iterable[str]) -> None:
        present = (name for name in names if os.path.lexists(self.path / name))
        _refuse(self.path / name for name in present if not self.is_ours(name))

    def adopt(self, names: Iterable[str]) -> None:
        """Count these files, as they are now, as rlexp's."""
        paths = (self.path / name for name in names)
        self._written |= {path.name: _fingerprint(path) for path in paths if _is_plain(path)}

    def write(self, files: Mapping[str, bytes | Path], remove: Iterable[str] = ()) -> None:
        """Each value of `files` is the content, or a file on the same disk to move here.

        Until all are in place the manifest lists old and new alike, so that after a kill
        every file still counts as rlexp's.
        """
        self.check_replaceable(files)
        new = {name: _fingerprint(self.path / name, content) for name, content in files.items()}
        self._save({name: f"{self._written.get(name, '')} {new[name]}" for name in files})
        for name, content in files.items():
            if isinstance(content, Path):
                content.replace(self.path / name)
            else:
                with atomic_write(self.path / name) as file:
                    file.write(content)
        for name in filter(self.is_ours, remove):
            (self.path / name).unlink()
        self._written = {name: self._written[name] for name in self.names()}
        self._save(new)

    @contextmanager
    def drafts(self, remove: Iterable[str] = ()) -> Iterator[Path]:
        """A hidden folder to write in. If all goes well, its files then move here."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft", dir=self.path) as drafts:
            yield Path(drafts)
            files = {path.name: path for path in sorted(Path(drafts).iterdir())}
            self.write(files, [name for name in remove if name not in files])

    def _save(self, changes: dict[str, str]) -> None:
        self._written |= changes
        write_text(self.path / _MANIFEST, json.dumps(self._written, indent=1))


def _refuse(users_files: Iterable[Path]) -> None:
    for path in users_files:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} exists, and is no plain file. Choose another name.")
        if not may_overwrite.get():
            raise InputError(
                f"{path} was not written by rlexp, or has been edited since. Move it, write "
                "somewhere else, or add overwrite=true to replace it."
            )


def _fingerprint(path: Path, content: bytes | Path | None = None) -> str:
    """A digest of the name and bytes of `path`, as it is or as it would be with `content`."""
    named, source = hashlib.sha256(os.fsencode(path.name)), path if content is None else content
    if isinstance(source, bytes):
        named.update(source)
    elif not _is_plain(source):
        return "none"
    else:
        with source.open("rb") as file:
            hashlib.file_digest(file, lambda: named)
    return named.hexdigest()[:32]


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _register() -> Path:
    return cache_dir() / "written_files.txt"
