"""Tells whether two runs had the same inputs, or ones that the user has declared equal."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.files import read_limited, write_text
from rlexp.core.inputs import Facts, text_digest
from rlexp.core.text import dotted
from rlexp.experiment.folder import RunFolder

_MERGES = "merged.json"


class Merges:
    """The values of each input that `runs merge` has declared equal."""

    def __init__(self, folders: Iterable[RunFolder] = ()) -> None:
        self._leaders: dict[tuple[str, str], str] = {}
        for folder in folders:
            for key, first, second in read_merges(folder):
                low, high = sorted([self.leader(key, first), self.leader(key, second)])
                if low != high:
                    self._leaders[key, high] = low

    def leader(self, key: str, value: str) -> str:
        """The one value that stands for all those merged with `value`."""
        while (key, value) in self._leaders:
            value = self._leaders[key, value]
        return value

    def conflicts(self, ours: Mapping[str, str], theirs: Mapping[str, str | None]) -> list[str]:
        """The inputs that both had, and that differ. One that only one read could not matter."""
        return [
            key
            for key, value in ours.items()
            if (other := theirs.get(key)) not in (None, value)
            and self.leader(key, value) != self.leader(key, str(other))
        ]


def read_merges(folder: RunFolder) -> list[tuple[str, str, str]]:
    """Without a list that can be read, versions stay apart."""
    with suppress(OSError, ValueError, TypeError, RecursionError, InputError):
        triples = json.loads(read_limited(folder.path / _MERGES))
        return [(str(key), str(first), str(second)) for key, first, second in triples]
    return []


def add_merges(folder: RunFolder, triples: Iterable[tuple[str, str, str]]) -> None:
    merged = sorted({*read_merges(folder), *triples})
    write_text(folder.path / _MERGES, json.dumps(merged, indent=1))


def stored_inputs(summary: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, Facts]:
    """The facts of a run's `task` and `agent`. Format 1 has one digest for each."""
    if inputs := summary.get("inputs"):
        return {"task": inputs["task"] | {"format:": "recorded"}, "agent": inputs["agent"]}
    # Its digest of the task also covers the wrappers and the files that the settings name.
    named = [v for v in dotted({"env": config.get("env")}).values() if isinstance(v, str | list)]
    # Its hash tells that something differs under equal settings, but not whether it is the task.
    settings = dotted({key: config.get(key) for key in ("env", "agent", "reward", "aug", "train")})
    return {
        "task": {
            "format:": "1",
            f"rules:{text_digest(ascii(named))}": str(summary.get("rules")),
            f"hash:{text_digest(ascii(sorted(settings.items())))}": str(summary.get("hash")),
        },
        "agent": {},
    }
