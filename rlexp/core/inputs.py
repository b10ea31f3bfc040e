"""What a run depended on, as names with digests, and what those names stand for today.

A key is `kind:name`. docs/runs.md lists the kinds.
"""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from rlexp.core.files import PACKAGE_DIR
from rlexp.core.libraries import version_of
from rlexp.core.sources import code_digest, is_library, syntax_digest

Digests = dict[str, str]
"""The digest or version of each input, by its key."""

ABSENT = "absent"
_DIGEST_LENGTH = 16
_PHRASES = {
    "file": "{}",
    "installed": "the installed {}",
    "folder": "the list of files {}",
    "variable": "the environment variable {}",
    "package": "the version of {}",
    "rlexp": "rlexp's own code",
    "data": "the data in {}",
    "behaviour": "the task's behaviour",
    "rules": "the task's code or files",
    "hash": "the code or data",
    "format": "how its inputs were recorded (0.1.0 recorded few)",
}


def describe_keys(keys: list[str]) -> list[str]:
    """In words, with the causes before the behaviour that follows from them."""
    pairs = [key.partition(":")[::2] for key in sorted(keys, key=lambda k: "behaviour:" in k)]
    phrases = (_PHRASES.get(kind, "{}").format(name.partition("|")[0]) for kind, name in pairs)
    return list(dict.fromkeys(phrases))


def file_digest(path: Path) -> str:
    """Of the user's Python files, only the syntax counts."""
    try:
        if not path.is_file():
            return ABSENT
        if path.suffix == ".py" and not is_library(path):
            return syntax_digest(path)[:_DIGEST_LENGTH]
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]
    except (OSError, ValueError):
        return ABSENT


def listing_digest(folder: Path, suffix: str) -> str:
    with suppress(OSError, ValueError):
        names = sorted(path.name for path in folder.iterdir() if path.name.endswith(suffix))
        return text_digest(ascii([name for name in names if not name.startswith((".", "__"))]))
    return ABSENT


def text_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]


def portable(value: Any, working_folder: Path) -> Any:
    """A setting with its paths relative to `working_folder`, so that the project may move."""
    if isinstance(value, Mapping):
        return {key: portable(item, working_folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [portable(item, working_folder) for item in value]
    if isinstance(value, str) and value.startswith(f"{working_folder}{os.sep}"):
        return Path(value).relative_to(working_folder).as_posix()
    return value


@dataclass(frozen=True)
class InputResolver:
    """Maps a path to an input's key, and a key to its present value. It runs none of their code."""

    roots: tuple[Path, ...]  # the working folder, then those that hold the user's modules
    variables: Mapping[str, str] = field(repr=False)

    def file_key(self, path: Path) -> str:
        """Relative to a root where it can be, so that the project may move."""
        if is_library(path):
            homes = [home for home in _library_folders() if path.is_relative_to(home)]
            return f"installed:{path.relative_to(homes[-1]).as_posix() if homes else path}"
        near = [root for root in self.roots if path.is_relative_to(root)]
        near.sort(key=lambda root: -len(root.parts))
        near += [r for r in self.roots if len(r.parts) > 3 and path.is_relative_to(r.parent)]
        names = (Path(os.path.relpath(path, root)).as_posix() for root in near)
        return f"file:{next((name for name in names if self.find(name) == path), path)}"

    def find(self, name: str) -> Path:
        paths = [Path(os.path.normpath(root / name)) for root in self.roots]
        return next(filter(os.path.exists, paths), paths[0])

    def current(self, key: str) -> str | None:
        """The input's value today, or None where only running the task could tell."""
        kind, _, name = key.partition(":")
        if kind == "file":
            return file_digest(self.find(name))
        if kind == "installed":
            paths = (folder / name for folder in _library_folders())
            return next((file_digest(path) for path in paths if os.path.exists(path)), ABSENT)  # noqa: PTH110
        if kind == "folder":
            pattern = PurePosixPath(name)
            return listing_digest(self.find(str(pattern.parent)), pattern.suffix)
        if kind == "variable":
            if (value := self.variables.get(name)) is None:
                return ABSENT
            is_plain = re.fullmatch(r"(?i)[-+.e\d]{1,6}|true|false", value)  # and so no secret
            return f"={value}" if is_plain else text_digest(portable(value, self.roots[0]))
        if kind == "package":
            return version_of(name) or ABSENT
        if kind == "rlexp" and name.startswith("rlexp."):
            return code_digest(name)[:_DIGEST_LENGTH]
        return None


def own_folders() -> tuple[Path, ...]:
    """The working folder, and the others in which Python finds the user's modules."""
    entries = [Path(entry).absolute() for entry in sys.path if os.path.isdir(entry or ".")]  # noqa: PTH112
    own = [path for path in entries if not is_library(path) and path != PACKAGE_DIR.parent]
    return tuple(dict.fromkeys([Path.cwd(), *(Path(os.path.normpath(path)) for path in own)]))


def _library_folders() -> list[Path]:
    return [path for path in map(Path, sys.path) if is_library(path)]
