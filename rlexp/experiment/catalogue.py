"""Finds the stored run that a job asks for, if all that the run depended on is still the same."""

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rlexp.core import recorder
from rlexp.core.errors import InputError
from rlexp.core.inputs import ABSENT, Facts
from rlexp.core.task import Task
from rlexp.experiment.behaviour import behaviour, varies_by_process
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import Inputs, digest, task_digest
from rlexp.experiment.versions import Merges

_ROLLOUTS_S = 0.1  # for the first task of a command; a sweep over many gives each less


class Stored(NamedTuple):
    folder: RunFolder
    summary: dict[str, Any]


class Place(NamedTuple):
    hash: str
    folder: RunFolder | None  # of the stored run, if there is one
    changes: list[str]  # else the inputs that have changed since the command last ran


class Catalogue:
    """Reads each folder and input once, for all the jobs of one command."""

    def __init__(self) -> None:
        self._behaviours: dict[str, Facts] = {}
        self._study = cache(_read_study)
        self._current = cache(_current)

    def behaviour(self, task: Task, summaries: Iterable[dict[str, Any]], declared: Facts) -> Facts:
        """Its rollout's digests, unless they differ from those of `summaries` by mere chance."""
        if (key := task_digest(task)) not in self._behaviours:
            found = behaviour(task, _ROLLOUTS_S / (1 + len(self._behaviours)) ** 2)
            facts = {f"behaviour:{key}/{steps}": value for steps, value in found.items()}
            rivals = [each for each in summaries if Merges().conflicts(facts, facts_of(each))]
            is_unexplained = any(not self.changes(each, declared, Merges()) for each in rivals)
            if is_unexplained and varies_by_process(task, found, _ROLLOUTS_S):
                facts = {}
            self._behaviours[key] = facts
        return self._behaviours[key]

    def summaries(self, study: Path) -> Iterator[dict[str, Any]]:
        return (run.summary for runs in self._study(study)[0].values() for run in runs)

    def today(self, summary: dict[str, Any], declared: Facts) -> dict[str, str | None]:
        """What has become of each input of a stored run."""
        former = str(summary.get("working_folder"))
        return {
            key: declared[key] if key in declared else self._current(key, former)
            for key in facts_of(summary)
        }

    def changes(self, summary: dict[str, Any], declared: Facts, merges: Merges) -> list[str]:
        return merges.conflicts(facts_of(summary), self.today(summary, declared))

    def vanished(self, study: Path, settings: str) -> Inputs:
        """Files that earlier runs read and that are gone, which sets a new run apart from them."""
        found: Inputs = {"task": {}, "agent": {}}
        for run in self._study(study)[0].get(settings, []):
            today = self.today(run.summary, {})
            for side, gone in found.items():
                keys = (key for key in run.summary["inputs"][side] if key.startswith("file:"))
                gone |= {key: ABSENT for key in keys if today[key] == ABSENT}
        return found

    def place(
        self, study: Path, label: str, settings: str, seed: int, declared: Facts, new_hash: str
    ) -> Place:
        """`new_hash` names a new version, unless an outdated one already has that name."""
        by_settings, by_label, merges = self._study(study)
        runs = by_settings.get(settings, [])
        for run in (run for run in runs if run.summary.get("seed") == seed):
            is_finished = run.summary["status"] == "finished"
            if not self.changes(run.summary, declared, merges if is_finished else Merges()):
                return Place(run.summary["hash"], run.folder, [])

        outdated = {r.summary["hash"] for r in runs if self.changes(r.summary, declared, Merges())}
        for run in runs:
            if run.summary["hash"] not in outdated:
                return Place(run.summary["hash"], None, [])
        while new_hash in outdated:
            new_hash = digest(new_hash)
        for earlier in runs or by_label.get(label, []):
            if "inputs" not in earlier.summary:
                return Place(new_hash, None, ["format:"])
            return Place(new_hash, None, self.changes(earlier.summary, declared, merges))
        return Place(new_hash, None, [])


def facts_of(summary: dict[str, Any]) -> Facts:
    inputs = summary.get("inputs", {})
    return dict(ChainMap(inputs.get("task", {}), inputs.get("agent", {})))


def _current(key: str, former_working_folder: str) -> str | None:
    surroundings = recorder.current().surroundings
    if key.startswith("file:../"):  # beside the project, so it may have stayed behind in a move
        roots = (*surroundings.roots, Path(former_working_folder))
        surroundings = replace(surroundings, roots=roots)
    return surroundings.current(key)


def _read_study(study: Path) -> tuple[dict[str, list[Stored]], dict[str, list[Stored]], Merges]:
    """Its runs by their settings and by their labels, finished and newer ones first."""
    runs = []
    for path in study.glob("*/seed*") if os.path.isdir(study) else ():  # noqa: PTH112
        with suppress(InputError):  # a job that lands on it says what is wrong
            runs.append(Stored(RunFolder(path), RunFolder(path).read_summary()))
    runs.sort(key=lambda r: (r.summary["status"] == "finished", str(r.summary.get("created"))))
    by_settings: dict[str, list[Stored]] = {}
    by_label: dict[str, list[Stored]] = {}
    for run in reversed(runs):
        by_settings.setdefault(str(run.summary.get("settings_digest")), []).append(run)
        by_label.setdefault(str(run.summary.get("label")), []).append(run)
    return by_settings, by_label, Merges(run.folder for run in runs)
