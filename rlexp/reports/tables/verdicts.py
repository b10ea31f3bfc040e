"""Which group leads, whether that is resolved, and how many more seeds would resolve it."""

import itertools
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.study import Study
from rlexp.reports.statistics import (
    MAX_SEEDS_TO_RESOLVE,
    MIN_SEEDS_FOR_IQM,
    POWER,
    Estimate,
    MetricFormat,
    Sample,
    difference,
    seeds_to_resolve,
)
from rlexp.reports.tables.ablation import baseline_pairs
from rlexp.reports.tables.across_tasks import aggregate_format, counted
from rlexp.reports.tables.notes import sweep_command
from rlexp.reports.tables.table import NO_VALUE, Row, Section, Table

MORE_SEEDS = Section(15, "How many seeds?")
_FIRST_SEEDS = 3  # to run before anything can be said of the spread
_MAX_RIVALS = 5
_MAX_VARIANTS = 40
_MAX_LISTED_SEEDS = 6
_MAX_NAMED_GROUPS = 4


class Entrant(NamedTuple):
    estimate: Estimate
    failures: Sample
    groups: list[Group]  # one for each task


class OpenComparison(NamedTuple):
    """Of two groups whose difference has no interval, or one that includes zero."""

    label: str
    other: str
    change: Estimate
    seeds: int | None  # that each needs in all; None for too many
    command: str

    @property
    def more_seeds(self) -> int | None:
        return self.seeds and self.seeds - self.change.seeds

    @property
    def advice(self) -> str:
        if self.change.seeds == 1:
            return f"one seed gives no interval, so run {_FIRST_SEEDS - 1} more first"
        size = "would resolve a difference of this size"
        if self.more_seeds is None:
            return f"not even {MAX_SEEDS_TO_RESOLVE:,} seeds {size}"
        return f"about {self.more_seeds} more seed{'s' * (self.more_seeds > 1)} of each {size}"


@dataclass
class Verdict:
    """On one metric: within a task, or across tasks."""

    subject: str  # such as `mean Return on test`
    metric: MetricFormat
    entrants: dict[str, Entrant]  # by label
    baselines: dict[str, str]  # of the variants
    preface: str = ""

    @cached_property
    def ranked(self) -> list[str]:
        sign = 1 if self.metric.better == "lower" else -1
        return sorted(self.entrants, key=lambda label: sign * self.entrants[label].estimate.value)

    @cached_property
    def leader(self) -> str | None:
        """The best of those whose lead failures could not explain."""
        every = [entrant.failures for entrant in self.entrants.values()]
        return next((k for k in self.ranked if self.entrants[k].failures.may_beat(every)), None)

    @property
    def rivals(self) -> list[str]:
        return self.ranked[self.ranked.index(self.leader) + 1 :] if self.leader else []

    @cached_property
    def open_comparisons(self) -> list[OpenComparison]:
        """The leader against its nearest rivals, and each variant against its baseline."""
        pairs = [(str(self.leader), rival) for rival in self.rivals]
        pairs = list(itertools.islice(filter(self._is_open, pairs), _MAX_RIVALS))
        variants = [p for p in self.baselines.items() if p not in pairs and p[::-1] not in pairs]
        pairs += itertools.islice(filter(self._is_open, variants), _MAX_VARIANTS)
        return [self._comparison(*pair) for pair in pairs]

    def sentences(self) -> Iterator[str]:
        if self.preface:
            yield self.preface
        label = self.leader or self.ranked[0]
        estimate = self.entrants[label].estimate
        score = self.metric.text(estimate.value)
        if len(self.entrants) == 1:
            yield f"The {self.subject} of {label} is {score}."
            return
        if self.leader is None:
            yield f"No group is best by {self.subject}: failed episodes or seeds may bias each."
            return
        tied = [k for k in self.rivals if self._change(label, k).value == 0]
        verb = "share" if tied else "has"
        yield f"{_named([label, *tied])} {verb} the best {self.subject}: {score}."
        if flattered := self.ranked[: self.ranked.index(label)]:
            yield f"Failed episodes or seeds may explain the score of {_named(flattered)}."
        if beaten := [k for k in self.rivals if self._change(label, k).excludes_zero]:
            yield f"The lead over {_named(beaten)} is beyond the 95% interval of the difference."
        if unresolved := [k for k in self.rivals if k not in (*beaten, *tied)]:
            yield f"The lead over {_named(unresolved)} is unresolved."
        for each in self.open_comparisons[:1]:
            yield f"For {each.label} against {each.other}, {each.advice}."

    def table(self) -> Table:
        """It has no rows if every comparison is resolved."""
        headings = ["Group", "Against", "Difference", "Seeds", "More seeds"]
        table = Table(
            MORE_SEEDS, "more_seeds", f"Unresolved differences in {self.subject}", headings
        )
        for each in self.open_comparisons:
            change, is_guess = each.change, each.change.seeds == 1
            size = (
                f"{self.metric.text(change.value, '+')} {self.metric.plus_minus(change.margin, 1)}"
            )
            more = str(each.more_seeds or f"over {MAX_SEEDS_TO_RESOLVE:,}") + " or more" * is_guess
            names = [each.label, each.other, size.strip() or NO_VALUE, str(change.seeds), more]
            table.rows.append(Row(names, [], command=each.command))
            table.data.append(
                {"group": each.label, "other": each.other, "difference": change.value}
                | {"seeds": change.seeds, "more_seeds": each.more_seeds, "command": each.command}
            )
        table.notes = [
            f"The further seeds of each group that give a chance of {POWER:.0%} that the 95% "
            "interval excludes zero, if the true difference and spreads are those seen so far. "
            "Run them all before you look again: stopping at the first success finds false leads."
        ]
        return table

    def _change(self, label: str, other: str) -> Estimate:
        return difference([self.entrants[label].estimate], [self.entrants[other].estimate])

    def _is_open(self, pair: tuple[str, str]) -> bool:
        """Equal scores, or seeds that never vary, give no size to plan for."""
        change = self._change(*pair)
        has_spread = change.seeds == 1 or change.margin is not None
        return has_spread and change.value != 0 and not change.excludes_zero

    def _comparison(self, label: str, other: str) -> OpenComparison:
        change, sides = self._change(label, other), [self.entrants[label], self.entrants[other]]
        seeds = seeds_to_resolve(*(s.estimate for s in sides)) if change.seeds > 1 else _FIRST_SEEDS
        commands = _commands([g for side in sides for g in side.groups], seeds) if seeds else ()
        return OpenComparison(label, other, change, seeds, "\n".join(commands))


def verdict_on_task(study: Study) -> Verdict | None:
    """By its headline metric, or by the next where that tells no groups apart."""
    block, verdicts = study.headline_block, []
    if block is None or study.headline is None:
        return None
    for key in dict.fromkeys([study.headline, *(k for k, m in study.metrics.items() if m.better)]):
        samples = {group: own for group in block.records if (own := block.values(group, key))}
        if not samples or not block.is_comparable(key, samples):
            continue
        is_iqm = (
            study.statistic.name == "iqm" and max(map(len, samples.values())) >= MIN_SEEDS_FOR_IQM
        )
        metric, average = study.all_metrics[key], "IQM" if is_iqm else "mean"
        entrants = {
            g.label: Entrant(study.statistic.estimate(s), s, [g]) for g, s in samples.items()
        }
        pairs = [pair for pair in baseline_pairs(block).items() if set(pair) <= samples.keys()]
        baselines = {group.label: baseline.label for group, baseline in pairs}
        subject = f"{average} {metric.heading} on {block.title}"
        verdicts.append(verdict := Verdict(subject, metric, entrants, baselines))
        if study.is_search and study.scores_are_comparable:
            first = study.ranked[0].label
            verdict.preface = f"On validation, by which to choose settings, {first} comes first."
        differs = len({entrant.estimate.value for entrant in entrants.values()}) > 1
        if differs and (verdict.leader or len(verdicts) == 1):
            return verdict
    return next(iter(verdicts), None)


def verdict_across_tasks(benchmark: Benchmark) -> Verdict | None:
    tasks = benchmark.normalised_tasks
    entrants = {
        label: Entrant(own["iqm"], benchmark.failures(label), benchmark.groups(label))
        for label, own in benchmark.aggregates.items()
    }
    pairs = baseline_pairs(benchmark.tasks[0].block)
    labels = {entrant.groups[0]: label for label, entrant in entrants.items()}
    baselines = {labels[g]: labels[b] for g, b in pairs.items() if g in labels and b in labels}
    subject, metric = f"normalised IQM over {counted(tasks)}", aggregate_format(benchmark, "iqm")
    return Verdict(subject, metric, entrants, baselines) if entrants else None


def _named(labels: Sequence[str]) -> str:
    """`a, b and c`; of many, only the first."""
    *firsts, last = labels
    if len(labels) > _MAX_NAMED_GROUPS:
        return f"{labels[0]} and {len(firsts):,} other groups"
    return f"{', '.join(firsts)} and {last}" if firsts else last


def _commands(groups: Sequence[Group], seeds: int) -> Iterator[str]:
    """Sweeps that bring each group up to `seeds`, with seeds that none of them has had."""
    first = 1 + max(run.summary.seed for group in groups for run in group.runs)
    commands = []
    for group in groups:
        new = range(first, first + seeds - len(group.finished))
        sweep = f"range({new.start},{new.stop})" if len(new) > _MAX_LISTED_SEEDS else None
        if new and (words := sweep_command(group.finished, sweep or ",".join(map(str, new)))):
            commands.append(words)
    return map(shlex.join, _merged(_merged(_merged(commands, "env"), "env.id"), "agent"))


def _merged(commands: Iterable[list[str]], key: str) -> Iterator[list[str]]:
    """Commands that differ only in the value of `key` become one sweep."""
    prefix = f"{key}="
    alike = group_by(commands, lambda c: tuple(prefix if w.startswith(prefix) else w for w in c))
    for pattern, own in alike.items():
        values = (w.removeprefix(prefix) for words in own for w in words if w.startswith(prefix))
        sweep = prefix + ",".join(dict.fromkeys(values))
        yield [sweep if word == prefix else word for word in pattern]
