"""Gathers the seeds of each config into a group, so that only like things are averaged."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rlexp.reports.data import labels
from rlexp.reports.data.looks import Look
from rlexp.reports.data.records import Record, created
from rlexp.reports.data.versions import Version

TEST_KEYS = ("episodes", "epsilon", "test_seed")
_IGNORED_KEYS = ("seed", "device", "root", "name", "variant", "baseline", "train.checkpoint_s")


@dataclass(eq=False)
class Group:
    """The runs with the same settings and inputs, one for each seed, and their evals."""

    runs: list[Record]
    evals: list[Record]
    code: Version  # of its agent
    copies: list[Record]  # of those runs, in other folders, scored with other test settings
    label: str = ""
    name: str = ""  # by which a view knows it; the same on every task
    look: Look = field(default_factory=Look)
    score_column: str = "score"  # of validation, by which it is ranked
    factors: labels.Factors = field(default_factory=dict)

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
    def unfinished_fraction(self) -> float:
        """Of its seeds. The mean of the others has survivorship bias."""
        return 1 - len(self.finished) / len(self.runs) if self.runs else 0.0

    @property
    def is_still_rising(self) -> bool:
        """Whether half of its seeds or more would gain from further training."""
        rising = sum(run.summary.is_still_rising for run in self.finished)
        return 2 * rising >= max(1, len(self.finished))

    @property
    def train_steps(self) -> int | None:
        """Its training budget, with that of any run that it went on from; None for a baseline."""
        summary, budget = self.newest.summary, self.newest.settings.get("train.steps")
        is_baseline = summary.status == "finished" and not summary.steps
        if not labels.is_number(budget) or is_baseline:
            return None
        return int(budget) + summary.earlier_budget

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those that decide the trained agent, as far as they are known."""
        summary = self.newest.summary
        left_out = [*_IGNORED_KEYS, *TEST_KEYS, "suite", *summary.test_settings, *summary.overrides]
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
    def typed_keys(self) -> set[str]:
        """Those that its command sets. The others have the task's or the experiment's values."""
        keys = re.findall(r"[ ']\+*([\w./]+)=", self.newest.summary.command)
        return {re.sub(r"\.\d+$", "", key) for key in keys}

    @cached_property
    def variant(self) -> str | None:
        return self._named("variant")

    @property
    def is_baseline(self) -> bool:
        return self.variant is not None and self.variant == self._named("baseline")

    @cached_property
    def validation_scores(self) -> list[float]:
        scores = (run.summary.validation.get(self.score_column) for run in self.finished)
        return [score for score in scores if score is not None]

    @cached_property
    def validation_successes(self) -> list[float]:
        """Empty unless the score is the return, which failing early may raise."""
        runs = (run for run in self.finished if run.is_scored_by_return)
        return [run.summary.validation.get("success") or 0.0 for run in runs]

    def rank_key(self, score: float) -> tuple[float, float, float]:
        """A key to rank by: seeds that finished, then episodes that succeeded, then `score`."""
        successes = self.validation_successes or [0.0]
        return -self.unfinished_fraction, round(sum(successes) / len(successes), 9), score

    def _named(self, key: str) -> str | None:
        records = sorted(self.runs or self.evals, key=created, reverse=True)
        return next((str(r.settings[key]) for r in records if r.settings.get(key)), None)


def form_groups(agents: Sequence[Version], notes: list[str]) -> list[Group]:
    """The groups of one version of a task, yet to be labelled.

    `agents` holds its records by the version of their agent's code. Adds to `notes`.
    """
    groups = []
    for code in agents:
        for alike in group_by(code.records, lambda record: record.config_id).values():
            runs, copies = _one_for_each_seed([r for r in alike if not r.summary.is_eval], notes)
            evals = _final_evals([r for r in alike if r.summary.is_eval], runs, notes)
            groups.append(Group(runs, evals, code, copies))
    return groups


def label_groups(studies: Sequence[list[Group]]) -> None:
    """Label and sort the groups of each version of a task, so that a label means one thing in all.

    In each version, the first group has the current version of the agent's code.
    """
    every = [group for groups in studies for group in groups]
    for group, name in zip(every, make_group_labels(every, factors_of(every)), strict=True):
        group.label = name
    for groups in studies:
        current = groups[0].code
        for group, factors in zip(groups, factors_of(groups), strict=True):
            group.factors = factors
            group.label += f" (code {group.code.name})" if group.code is not current else ""
        # Groups with equal settings are told apart by their commands' labels, or else by hash.
        for alike in group_by(groups, lambda group: group.label).values():
            hints = [group.newest.summary.label for group in alike]
            for group, hint in zip(alike, hints, strict=True) if len(alike) > 1 else ():
                group.label += f" ({hint if hints.count(hint) == 1 else group.hash})"
        _sort(groups, current)


def factors_of(groups: Sequence[Group], with_variants: bool = True) -> list[labels.Factors]:
    variants = ({"variant": g.variant} if g.variant and with_variants else {} for g in groups)
    pairs = zip(groups, variants, strict=True)
    return labels.find_factors([labels.Config(g.choices | own, g.settings) for g, own in pairs])


def make_group_labels(groups: Sequence[Group], factors: Sequence[labels.Factors]) -> list[str]:
    """A key that is not set goes unsaid: `dqn` beside `dqn continued`, or `dqn layout=0`."""
    factors = [{key: value for key, value in own.items() if value is not None} for own in factors]
    if not all(factors):
        heads = (
            {"variant": g.variant} if g.variant else {"agent": g.choices["agent"]} for g in groups
        )
        factors = [head | own for head, own in zip(heads, factors, strict=True)]
    started = [(g, own) for g, own in zip(groups, factors, strict=True) if "init_from" in own]
    rests = {(g.newest.task, repr(own | {"init_from": ""})) for g, own in started}
    for _, own in started if len(rests) == len(started) else ():  # no path is needed to tell apart
        own["init_from"] = labels.CONTINUED
    return labels.make_labels(factors)


def group_by[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    parts = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return dict(parts)


def _one_for_each_seed(runs: list[Record], notes: list[str]) -> tuple[list[Record], list[Record]]:
    """One run for each seed, and those duplicates that were scored with other test settings."""
    kept, copies = [], []
    for _, same in sorted(group_by(runs, lambda run: run.summary.seed).items()):
        same.sort(key=lambda r: (r.is_finished, len(r.summary.suites), created(r)), reverse=True)
        kept.append(best := same[0])
        shown = set(best.summary.suite_keys.items())
        for copy in same[1:]:
            if copy.is_finished and not copy.summary.suite_keys.items() <= shown:
                copies.append(copy)
                shown.update(copy.summary.suite_keys.items())
            else:
                notes.append(f"Left out: {copy.folder.path} is the same run as {best.folder.path}.")
    return kept, copies


def _final_evals(evals: list[Record], runs: list[Record], notes: list[str]) -> list[Record]:
    """The evals that scored an agent whose training had ended."""
    by_seed, kept = {run.summary.seed: run for run in runs}, []
    for record in evals:
        run = by_seed.get(record.summary.seed)
        final_steps = (run.summary.steps, run.summary.validation.get("steps")) if run else ()
        if run is None or (run.is_finished and record.summary.steps in final_steps):
            kept.append(record)
        else:
            notes.append(f"Left out: {record.folder.path} scored a run that was not finished.")
    return kept


def _sort(groups: list[Group], current: Version) -> None:
    # A sweep starts its variants in the order of their file.
    by_age = sorted(groups, key=lambda group: min(map(created, group.runs or group.evals)))
    variants = list(dict.fromkeys(group.variant for group in by_age))
    keys = labels.all_keys(group.factors for group in groups)
    groups.sort(
        key=lambda group: (
            group.code is not current,
            not group.is_baseline,
            variants.index(group.variant),
            [labels.natural_key(group.factors.get(key)) for key in keys],
        ),
    )
