"""Gathers the seeds of each config into a group, so that only like things are averaged."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from rlexp.reports.reading.labels import Config, Factors, find_factors, is_number, name_all, natural
from rlexp.reports.reading.records import Record
from rlexp.reports.reading.versions import Version

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

TEST_KEYS = ("episodes", "epsilon", "test_seed")
_HOUSEKEEPING = ("seed", "device", "root", "name", "variant", "baseline", "train.checkpoint_s")


@dataclass(eq=False)
class Group:
    """The runs with the same settings and inputs, one for each seed, and their evals."""

    runs: list[Record]
    evals: list[Record]
    code: Version  # of its agent
    copies: list[Record]  # of those runs, in other folders, scored with other test settings
    label: str = ""
    factors: Factors = field(default_factory=dict)

    @cached_property
    def newest(self) -> Record:
        return max(self.runs or self.evals, key=created)

    @property
    def hash(self) -> str:
        return self.newest.summary.hash

    @cached_property
    def finished(self) -> list[Record]:
        return [run for run in self.runs if run.is_finished]

    @property
    def unfinished_share(self) -> float:
        """Of its seeds. The others are the survivors, whose mean may flatter the group."""
        return 1 - len(self.finished) / len(self.runs) if self.runs else 0.0

    @property
    def train_steps(self) -> int | None:
        """Its training budget; None for an agent that does not learn."""
        summary, budget = self.newest.summary, self.newest.settings.get("train.steps")
        is_baseline = summary.status == "finished" and not summary.steps
        return int(budget) if is_number(budget) and not is_baseline else None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that decide the trained agent, as far as they are known."""
        summary = self.newest.summary
        left_out = [*_HOUSEKEEPING, *TEST_KEYS, "suite", *summary.test_settings, *summary.overrides]
        prefixes = tuple(key.replace("/", ".") + "." for key in left_out)
        return {k: v for k, v in self.newest.settings.items() if not f"{k}.".startswith(prefixes)}

    @cached_property
    def augmentations(self) -> list[str]:
        return sorted({key.split(".")[1] for key in self.settings if key.startswith("aug.")})

    @cached_property
    def choices(self) -> dict[str, str]:
        chosen = {k: v for k, v in self.newest.summary.choices.items() if k != "experiment"}
        chosen.setdefault("agent", str(self.settings.get("agent.name")))
        return chosen | {"aug": "+".join(self.augmentations) or "none"}

    @cached_property
    def variant(self) -> str | None:
        return self._named("variant")

    @property
    def is_baseline(self) -> bool:
        return self.variant is not None and self.variant == self._named("baseline")

    @cached_property
    def validation_scores(self) -> list[float]:
        scores = (run.summary.validation.get("score") for run in self.finished)
        return [score for score in scores if score is not None]

    @cached_property
    def validation_successes(self) -> list[float]:
        """Where the score is the return, which quitting early may raise. Other scores know that."""
        means = [run.summary.validation for run in self.finished]
        return [m.get("success") or 0.0 for m in means if m.get("score") == m.get("return")]

    def merit(self, score: float) -> tuple[float, float, float]:
        """A key to rank by: seeds that finished, then episodes that succeeded, then `score`."""
        successes = self.validation_successes or [0.0]
        return -self.unfinished_share, round(sum(successes) / len(successes), 9), score

    def _named(self, key: str) -> str | None:
        records = sorted(self.runs or self.evals, key=created, reverse=True)
        return next((str(r.settings[key]) for r in records if r.settings.get(key)), None)


def form_groups(agents: Sequence[Version], notes: list[str]) -> list[Group]:
    """The groups of one version of a task, yet to be labelled.

    `agents` holds its records by the version of their agent's code. Adds to `notes`.
    """
    groups = []
    for code in agents:
        for alike in split(code.records, lambda record: record.origin).values():
            runs, copies = _one_for_each_seed([r for r in alike if not r.is_eval], notes)
            evals = _current([r for r in alike if r.is_eval], runs, notes)
            groups.append(Group(runs, evals, code, copies))
    return groups


def label_groups(sections: Sequence[list[Group]]) -> None:
    """Label and sort the groups of each version of a task, so that a label means one thing in all.

    In each section, the first group has the current version of the agent's code.
    """
    every = [group for groups in sections for group in groups]
    for group, name in zip(every, name_all(_factors(every)), strict=True):
        group.label = name or group.variant or group.choices["agent"]
    for groups in sections:
        current = groups[0].code
        for group, factors in zip(groups, _factors(groups), strict=True):
            group.factors = factors
            group.label += f" (code {group.code.name})" if group.code is not current else ""
        for namesakes in split(groups, lambda group: group.label).values():
            if len(namesakes) > 1:
                _tell_apart(namesakes)
        _sort(groups, current)


def split(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    parts = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return dict(parts)


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def created(record: Record) -> datetime:
    return record.summary.created


def _one_for_each_seed(runs: list[Record], notes: list[str]) -> tuple[list[Record], list[Record]]:
    """And the further copies of a seed that have results of their own."""
    kept, copies = [], []
    for _, same in sorted(split(runs, lambda run: run.summary.seed).items()):
        same.sort(key=lambda r: (r.is_finished, len(r.summary.suites), created(r)), reverse=True)
        kept.append(same[0])
        shown = _suite_keys(same[0])
        for copy in same[1:]:
            if copy.is_finished and not _suite_keys(copy) <= shown:
                copies.append(copy)
                shown |= _suite_keys(copy)
            else:
                notes.append(
                    f"Left out: {copy.folder.path} is the same run as {same[0].folder.path}."
                )
    return kept, copies


def _suite_keys(run: Record) -> set[tuple[str, str]]:
    return {(suite, details.key) for suite, details in run.summary.suite_details.items()}


def _current(evals: list[Record], runs: list[Record], notes: list[str]) -> list[Record]:
    """The evals that scored an agent whose training had ended."""
    by_seed, kept = {run.summary.seed: run.summary for run in runs}, []
    for record in evals:
        run, steps = by_seed.get(record.summary.seed), record.summary.steps
        if run and (
            run.status != "finished" or steps not in (run.steps, run.validation.get("steps"))
        ):
            notes.append(f"Left out: {record.folder.path} scored a run that was not finished.")
        else:
            kept.append(record)
    return kept


def _factors(groups: Sequence[Group]) -> list[Factors]:
    variants = ({"variant": group.variant} if group.variant else {} for group in groups)
    return find_factors(
        [Config(g.choices | own, g.settings) for g, own in zip(groups, variants, strict=True)]
    )


def _tell_apart(groups: list[Group]) -> None:
    """No setting differs, as for the two sides of a duel. Their commands' labels may."""
    labels = [group.newest.summary.label for group in groups]
    for group, label in zip(groups, labels, strict=True):
        group.label += f" ({label if labels.count(label) == 1 else group.hash})"


def _sort(groups: list[Group], current: Version) -> None:
    # A sweep starts its variants in the order of their file.
    by_age = sorted(groups, key=lambda group: min(map(created, group.runs or group.evals)))
    variants = list(dict.fromkeys(group.variant for group in by_age))
    keys = list(dict.fromkeys(key for group in groups for key in group.factors))
    groups.sort(
        key=lambda group: (
            group.code is not current,
            not group.is_baseline,
            variants.index(group.variant),
            [natural(group.factors.get(key)) for key in keys],
        ),
    )
