"""Keeps the tracks that have been read, as every racing command needs two dozen of them."""

import hashlib
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from rlexp.core.archive import load_tree, save_tree
from rlexp.core.errors import InputError
from rlexp.core.files import cache_dir
from rlexp.core.sources import code_digest
from rlexp.envs.racing.tracks.limits import MOST_BYTES
from rlexp.envs.racing.tracks.track import Track


def cached_track(path: Path) -> Track:
    """By the file's content and the reader's code, so that it is never stale."""
    head = b""  # the reader says what is wrong with a file that is too large or cannot be opened
    with suppress(OSError), path.open("rb") as file:
        head = file.read(MOST_BYTES + 1)
    return _track(path, hashlib.sha256(head).hexdigest())


@cache
def _track(path: Path, content_digest: str) -> Track:
    key = hashlib.sha256(f"{_reader_digest()} {path.name} {content_digest}".encode()).hexdigest()
    kept = cache_dir() / "read_tracks" / f"{key[:32]}.npz"
    with suppress(InputError):  # not there yet
        fields = load_tree(kept)
        fields.update(start=tuple(fields["start"]), notes=tuple(fields["notes"]))
        return Track(**fields)

    from rlexp.envs.racing.tracks.reading import read_track  # imports SciPy

    track = read_track(path)
    with suppress(OSError):  # without a cache it is only slower
        save_tree(kept, asdict(track))
    return track


@cache
def _reader_digest() -> str:
    return code_digest(__name__)
