"""Finds the stored run that a job asks for, if all that the run depended on is still the same."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rlexp.core import recorder
from rlexp.core.errors import InputError
from rlexp.core.inputs import ABSENT, Digests
from rlexp.core.task import Task
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import Inputs, digest, task_digest
from rlexp.experiment.merges import Merges
from rlexp.experiment.rollout_digest import behaviour, varies_by_process
from rlexp.experiment.summary import Summary

_ROLLOUTS_S = 0.1  # for the first task of a command; a sweep over many gives each less


class Place(NamedTuple):
    hash: str
    folder: RunFolder | None  # of the stored run, if there is one
    changes: list[str]  # else the inputs that have changed since the command last ran


class Catalogue:
    """Reads each folder and input once, for all the jobs of one command."""

    def __init__(self) -> None:
        self._behaviours: dict[str, Digests] = {}
        self._runs = cache(_read_study)
        self._merges = cache(lambda study: Merges(self._runs(study)))
        self._current = cache(_current)

    def behaviour(self, task: Task, summaries: Iterable[Summary], declared: Digests) -> Digests:
        """The digests of its seeded rollout; none if the rollout differs in every process."""
        if (key := task_digest(task)) not in self._behaviours:
            found = behaviour(task, _ROLLOUTS_S / (1 + len(self._behaviours)) ** 2)
            digests = {f"behaviour:{key}/{steps}": value for steps, value in found.items()}
            differing = [each for each in summaries if Merges().conflicts(digests, each.all_inputs)]
            is_unexplained = any(not self.changes(each, declared) for each in differing)
            if is_unexplained and varies_by_process(task, found, _ROLLOUTS_S):
                digests = {}
            self._behaviours[key] = digests
        return self._behaviours[key]

    def summaries(self, study: Path) -> Iterable[Summary]:
        return self._runs(study).values()

    def current_inputs(self, summary: Summary, declared: Digests) -> dict[str, str | None]:
        """The value that each input of a stored run has now."""
        return {
            key: declared[key] if key in declared else self._current(key, summary.working_folder)
            for key in summary.all_inputs
        }

    def changes(
        self, summary: Summary, declared: Digests, merges: Merges | None = None
    ) -> list[str]:
        now = self.current_inputs(summary, declared)
        return (merges or Merges()).conflicts(summary.all_inputs, now)

    def deleted_inputs(self, study: Path, settings: str) -> Inputs:
        """Files that earlier runs read and that are gone. They set a new run apart from those."""
        found: Inputs = {"task": {}, "agent": {}}
        for summary in (each for each in self.summaries(study) if each.settings_digest == settings):
            now = self.current_inputs(summary, {})
            for side, keys in summary.inputs.items():
                files = (key for key in keys if key.startswith("file:"))
                found[side] |= {key: ABSENT for key in files if now[key] == ABSENT}
        return found

    def place(
        self, study: Path, label: str, settings: str, seed: int, declared: Digests, new_hash: str
    ) -> Place:
        """`new_hash` names a new version, unless an outdated one already has that name."""
        merges = self._merges(study)
        for folder, summary in self._runs(study).items():
            is_same_job = (summary.settings_digest, summary.seed) == (settings, seed)
            is_finished = summary.status == "finished"
            if is_same_job and not self.changes(summary, declared, merges if is_finished else None):
                return Place(summary.hash, folder, [])

        summaries = [each for each in self.summaries(study) if each.settings_digest == settings]
        outdated = {each.hash for each in summaries if self.changes(each, declared)}
        if current := [each.hash for each in summaries if each.hash not in outdated]:
            return Place(current[0], None, [])
        while new_hash in outdated:
            new_hash = digest(new_hash)
        for earlier in summaries or (each for each in self.summaries(study) if each.label == label):
            changes = self.changes(earlier, declared, merges) if earlier.inputs else ["format:"]
            return Place(new_hash, None, changes)
        return Place(new_hash, None, [])


def _current(key: str, former_working_folder: str) -> str | None:
    resolver = recorder.current().resolver
    if key.startswith("file:../"):  # beside the project, so it may have stayed behind in a move
        roots = (*resolver.roots, Path(former_working_folder))
        resolver = replace(resolver, roots=roots)
    return resolver.current(key)


def _read_study(study: Path) -> dict[RunFolder, Summary]:
    """Finished runs first, and newer ones before older."""
    runs = []
    for path in study.glob("*/seed*") if os.path.isdir(study) else ():  # noqa: PTH112
        with suppress(InputError):  # the job that would use this folder reports the damage
            runs.append((RunFolder(path), RunFolder(path).read_summary()))
    runs.sort(key=lambda run: (run[1].status == "finished", run[1].created))
    return dict(reversed(runs))
