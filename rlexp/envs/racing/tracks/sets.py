"""Finds the tracks that a user names: a set, a circuit, a file, a folder, or a list of them."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from rlexp.core.archive import cached_tree
from rlexp.core.errors import InputError, suggest
from rlexp.core.files import bundled
from rlexp.core.settings import absolute
from rlexp.core.sources import code_digest
from rlexp.envs.racing.tracks import generator
from rlexp.envs.racing.tracks.competition import HOW_TO_FETCH, catalogue, circuit_path
from rlexp.envs.racing.tracks.layout import MAX_FILE_BYTES
from rlexp.envs.racing.tracks.track import Track

SUFFIXES = (".yaml", ".yml", ".csv", ".tsv", ".json", ".pcd")


def load_tracks(source: str | Sequence[str]) -> list[Track]:
    """Names are unique: a second `lap` becomes `lap_2`. Results are shared, so change no array."""
    tracks: dict[str, Track] = {}
    for part in _parts(source):
        for track in [_file_track(part)] if isinstance(part, Path) else generator.load_set(part):
            name, copies = track.name, 1
            while name in tracks:
                copies += 1
                name = f"{track.name}_{copies}"
            tracks[name] = track if copies == 1 else replace(track, name=name)
    return list(tracks.values())


def fingerprints(source: str | Sequence[str]) -> list[str]:
    """A digest for each of `load_tracks(source)`, whatever the track's name and place."""
    digests: list[str] = []
    for part in _parts(source):
        if isinstance(part, Path):
            digests.append(_digest(_file_track(part)))
        else:
            digests += generator.set_fingerprints(part)
    return digests


def source_files(source: str | Sequence[str]) -> list[Path]:
    """The files that `load_tracks(source)` reads."""
    return [part for part in _parts(source) if isinstance(part, Path)]


def is_named(source_item: str) -> bool:
    """Whether this is the name of a set or a circuit. `./NAME` is always a path."""
    return source_item in generator.SET_SEEDS or source_item in _named_files()


def _absolute_paths(source: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if isinstance(source, str):
        return source if is_named(source) else absolute(source)
    if not source:
        raise ValueError("Input should name at least one track")
    return tuple(item if is_named(item) else absolute(item) for item in source)


TrackSource = Annotated[str | tuple[str, ...], AfterValidator(_absolute_paths)]


def competition_installed() -> bool:
    return all(path.is_file() for path in _named_files()["competition"])


def _named_files() -> dict[str, list[Path]]:
    real = catalogue()
    sets = {
        "builtin": sorted(bundled("tracks").glob("*.yaml")),
        "competition": [circuit_path(name) for name in real.checksums],
        "pacsim_train": [circuit_path(name) for name in real.train],
        "pacsim_test": [circuit_path(name) for name in real.test],
    }
    return sets | {path.stem: [path] for paths in sets.values() for path in paths}


def _parts(source: str | Sequence[str]) -> list[str | Path]:
    """The files and the generated sets that `source` stands for, each once."""
    items = [source] if isinstance(source, str) else source
    if not items or not all(items):
        raise InputError("No track is given. Give a set such as builtin, a file or a folder.")
    parts: list[str | Path] = []
    for item in items:
        parts += [item] if item in generator.SET_SEEDS else _files(item)
    return list(dict.fromkeys(parts))


def _files(item: str) -> list[Path]:
    named = _named_files()
    if item in named:
        if not all(path.is_file() for path in named[item]):
            raise InputError(f"{item} is not installed. {HOW_TO_FETCH}")
        return named[item]
    path = Path(item).expanduser()
    if path.is_file():
        return [path]
    if path.is_dir():
        if files := _track_files(path):
            return files
        raise InputError(f"The folder {item} holds no track files ({', '.join(SUFFIXES)}).")
    if path.name == item and not path.suffix:
        hint = suggest(item, [*generator.SET_SEEDS, *named], max_listed=30)
    elif neighbours := _track_files(path.parent):
        hint = suggest(path.name, [file.name for file in neighbours])
    else:
        hint = f"Looked for {path.absolute()}."
    raise InputError(f"There is no track set, file or folder named {item}. {hint}")


def _track_files(folder: Path) -> list[Path]:
    visible = (path for path in folder.glob("[!.]*") if path.is_file())
    return sorted(path for path in visible if path.suffix.lower() in SUFFIXES)


def _file_track(path: Path) -> Track:
    """Cached by the file's content and the reader's code, so that it is never stale."""
    content = b""  # the reader says what is wrong with a file that is too large or unreadable
    with suppress(OSError), path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    key = hashlib.sha256(f"{code_digest(__name__)} {path.name} ".encode() + content).hexdigest()
    return _cached_track(path, key[:32])


@cache
def _cached_track(path: Path, key: str) -> Track:
    def read() -> dict[str, Any]:
        from rlexp.envs.racing.tracks.reader import read_track  # imports SciPy

        return asdict(read_track(path))

    track = Track(**cached_tree(f"read_tracks/{key}", read))
    x, y, yaw = track.start  # JSON turns tuples into lists
    return replace(track, start=(x, y, yaw), notes=tuple(track.notes))


def _digest(track: Track) -> str:
    """Of the cones and the spawn to the millimetre and, if it is open, how far the track runs."""
    positions = [track.left, track.right, track.orange, np.array(track.start[:2])]
    millimetres = [np.rint(1000 * part).astype(np.int64).tolist() for part in positions]
    run_m = None if track.closed else round(track.length_m)
    return hashlib.sha256(repr((millimetres, run_m)).encode()).hexdigest()
