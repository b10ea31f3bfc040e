"""Tells whether two runs had the same inputs, or ones that the user has declared equal."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited, write_text
from rlexp.experiment.folder import RunFolder

_MERGES = "merged.json"


class Merges:
    """The values of each input that `runs merge` has declared equal."""

    def __init__(self, folders: Iterable[RunFolder] = ()) -> None:
        self._parents: dict[tuple[str, str], str] = {}  # a union-find forest for each input
        for folder in folders:
            for key, first, second in read_merges(folder):
                low, high = sorted([self._root(key, first), self._root(key, second)])
                if low != high:
                    self._parents[key, high] = low

    def _root(self, key: str, value: str) -> str:
        """The one value that stands for all those merged with `value`."""
        while (key, value) in self._parents:
            value = self._parents[key, value]
        return value

    def conflicts(self, ours: Mapping[str, str], theirs: Mapping[str, str | None]) -> list[str]:
        """The inputs that both have, with different values. The others cannot conflict."""
        return [
            key
            for key, value in ours.items()
            if (other := theirs.get(key)) not in (None, value)
            and self._root(key, value) != self._root(key, str(other))
        ]


def read_merges(folder: RunFolder) -> list[tuple[str, str, str]]:
    """Each is an input and two of its values. If the file is unreadable, nothing is merged."""
    with suppress(OSError, ValueError, TypeError, RecursionError, InputError):
        triples = json.loads(read_limited(folder.path / _MERGES))
        return [(str(key), str(first), str(second)) for key, first, second in triples]
    return []


def add_merges(folder: RunFolder, triples: Iterable[tuple[str, str, str]]) -> None:
    merged = sorted({*read_merges(folder), *triples})
    write_text(folder.path / _MERGES, json.dumps(merged, indent=1))
