"""Sorts runs by the version of what they depended on, so that unlike ones are never pooled."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rlexp.core.inputs import ABSENT, Facts, Surroundings, own_folders
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.versions import Merges
from rlexp.reports.reading.records import Record, Summary


@dataclass(eq=False)
class Version:
    """Runs of which no two had different values of one input."""

    records: list[Record] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # the inputs that do differ, by `runs merge`
    differences: list[str] = field(default_factory=list)  # from the versions before it
    outdated: list[str] = field(default_factory=list)  # the inputs that have changed since

    @property
    def name(self) -> str:
        """The start of the hash of its first run, which later runs leave as it is."""
        return min(self.records, key=lambda record: record.summary.created).summary.hash[:6]


class Today:
    """Looks up each input once, and runs no code for it."""

    def __init__(self) -> None:
        self._own_folders = own_folders()
        self._value: Callable[[tuple[Path, ...], str], str | None] = cache(_value)

    def changes(self, folder: RunFolder, summary: Summary, side: str) -> list[str]:
        """The inputs of the `task` or the `agent` that are here, and no longer as they were."""
        facts = summary.inputs.get(side, {}) | (summary.data_files if side == "task" else {})
        home = folder.path.resolve() if summary.folders else Path()
        near = (Path(os.path.normpath(home / relative)) for relative in summary.folders)
        former = Path(summary.working_folder)
        roots = (*near, *self._own_folders, former)
        # Without its project, as on a colleague's machine, a missing file says nothing.
        is_at_home = bool(summary.working_folder) and os.path.isdir(former)  # noqa: PTH112
        return [
            key
            for key, value in facts.items()
            if (now := self._value(roots, key)) not in (None, value)
            and (now != ABSENT or key.startswith("variable:") or (is_at_home and "file:" in key))
        ]


def find_versions(
    records: Iterable[Record], side: str, merges: Merges, today: Today, asked: Collection[Path] = ()
) -> list[Version]:
    """The current one first, then the others from new to old.

    The runs in the folders `asked` are known to be current.
    """
    changes = {
        record: today.changes(record.folder, record.summary, side)
        if record.folder.path not in asked and not record.is_eval
        else []
        for record in records
    }

    def standing(record: Record) -> tuple[object, ...]:
        is_known = bool(record.summary.inputs) and not record.is_eval
        is_current = is_known and not changes[record]
        return record.folder.path in asked, is_current, not record.is_eval, record.summary.created

    versions: list[Version] = []
    for record in sorted(changes, key=standing, reverse=True):
        facts, differences = record.inputs[side], list[str]()
        for version in versions:
            if not (conflicts := merges.conflicts(facts, version.facts)):
                break
            differences = differences or conflicts
        else:
            versions.append(version := Version(differences=differences, outdated=changes[record]))
        version.records.append(record)
        version.merged += Merges().conflicts(facts, version.facts)
        version.facts = facts | version.facts
    return versions


def _value(roots: tuple[Path, ...], key: str) -> str | None:
    return Surroundings(roots, os.environ).current(key)
