"""Sorts runs by the version of what they depended on, so that unlike ones are never pooled."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rlexp.core.inputs import ABSENT, Digests, InputResolver, own_folders
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.merges import Merges
from rlexp.experiment.summary import Summary
from rlexp.reports.data.records import Record, created


@dataclass(eq=False)
class Version:
    """Runs of which no two had different values of one input."""

    records: list[Record] = field(default_factory=list)
    facts: Digests = field(default_factory=dict)
    merged: list[str] = field(default_factory=list)  # the inputs that do differ, by `runs merge`
    differences: list[str] = field(default_factory=list)  # from the versions before it
    outdated: list[str] = field(default_factory=list)  # the inputs that have changed since

    @property
    def name(self) -> str:
        """The start of the hash of its first run, which later runs leave as it is."""
        return min(self.records, key=created).summary.hash[:6]


class CurrentInputs:
    """Looks up the present value of each input once, and runs no code for it."""

    def __init__(self, up_to_date: Collection[Path] = ()) -> None:
        self.up_to_date = up_to_date  # the folders of runs that a sweep has just checked
        self._own_folders = own_folders()
        self._value = cache(lambda roots, key: InputResolver(roots, os.environ).current(key))

    def changes(self, folder: RunFolder, summary: Summary, side: str) -> list[str]:
        """The inputs of the `task` or the `agent` that are here, and no longer as they were."""
        if summary.is_eval or folder.path in self.up_to_date:
            return []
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
    records: list[Record], side: str, merges: Merges, now: CurrentInputs
) -> list[Version]:
    """The current version first, then the others from new to old."""
    changes = {record: now.changes(record.folder, record.summary, side) for record in records}

    def priority(record: Record) -> tuple[object, ...]:
        is_run = not record.summary.is_eval
        is_current = is_run and bool(record.summary.inputs) and not changes[record]
        return record.folder.path in now.up_to_date, is_current, is_run, record.summary.created

    versions: list[Version] = []
    for record in sorted(changes, key=priority, reverse=True):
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
