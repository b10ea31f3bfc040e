"""Where rlexp keeps its files, and how it writes them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import platformdirs

from rlexp.core.errors import InputError

PACKAGE_DIR = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """`conf` or `tracks`: inside the package once installed, beside it in a checkout."""
    installed = PACKAGE_DIR / folder
    return installed if installed.is_dir() else PACKAGE_DIR.parent / folder


def cache_dir() -> Path:
    """Holds what rlexp can rebuild by itself, such as compiled kernels."""
    return platformdirs.user_cache_path("rlexp")


def data_dir() -> Path:
    """Holds downloaded data."""
    return Path(os.environ.get("RLEXP_DATA") or cache_dir()).expanduser()


def read_limited(path: Path, max_bytes: int = 50_000_000) -> bytes:
    """Refuses a device or a pipe, which may never end, and a file of an absurd size."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is no plain file. Name a file that holds the data.")
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path} is over {max_bytes:,} bytes, the limit for such a file.")
    return path.read_bytes()


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Replace `path` whole or not at all, even on a full disk or a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())
