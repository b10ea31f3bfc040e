"""Trees of arrays and JSON values in one .npz file. Reading one runs no code from it."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from rlexp.core.errors import InputError
from rlexp.core.files import atomic_write, cache_dir
from rlexp.core.limits import usable_memory_bytes

FORMAT = 2
"""The version of run folders and checkpoints that this release writes."""
_READ_ERRORS = (OSError, ValueError, KeyError, EOFError, TypeError, MemoryError, BadZipFile)


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, which is newer than this rlexp reads ({FORMAT}). "
            "Upgrade rlexp to open it."
        )


def save_tree(path: Path, tree: dict[str, Any], *, compress: bool = False) -> None:
    arrays: dict[str, Any] = {}

    def extract_array(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"A checkpoint holds arrays and JSON values, not {type(value)}.")
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"__array__": name}

    _check_keys(tree)
    text = json.dumps({"format": FORMAT, **tree}, default=extract_array)
    save = np.savez_compressed if compress else np.savez
    with atomic_write(path) as file:
        save(file, json=np.frombuffer(text.encode(), np.uint8), **arrays)


def cached_tree(name: str, build: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `build` gives, kept in the user's cache. `name` must change whenever that would."""
    path = cache_dir() / f"{name}.npz"
    with suppress(InputError):  # not there yet
        return load_tree(path)
    tree = build()
    with suppress(OSError):  # without a cache it is only slower
        save_tree(path, tree)
    return tree


def _check_keys(node: object) -> None:
    if isinstance(node, dict):
        for key in node:
            if not isinstance(key, str):  # JSON would silently turn it into one
                raise TypeError(f"A checkpoint's keys are strings, not {key!r}. Use an array.")
        node = list(node.values())
    for child in node if isinstance(node, list | tuple) else ():
        _check_keys(child)


def load_tree(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if sum(part.file_size for part in arrays.zip.infolist()) > usable_memory_bytes():
                raise MemoryError("it would not fit in memory")
            tree = json.loads(
                arrays["json"].tobytes(),
                object_hook=lambda node: arrays[node["__array__"]] if "__array__" in node else node,
            )
        check_format(tree.pop("format"), path)
    except _READ_ERRORS as error:
        raise InputError(
            f"{path} is damaged, or is not from rlexp. Restore it, or delete its run and train "
            f"again. ({error})"
        ) from error
    return tree
