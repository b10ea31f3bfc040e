"""Several tasks side by side: one metric of each, and each group's normalised scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from rlexp.core.errors import InputError, suggest
from rlexp.reports.aggregates import (
    AGGREGATES,
    Probability,
    StratifiedBootstrap,
    probability_of_improvement,
)
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group
from rlexp.reports.data.looks import Look
from rlexp.reports.data.series import Series
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, Study
from rlexp.reports.files.scores_file import ScoreRange, read_scores
from rlexp.reports.statistics import Estimate, MetricFormat, Sample
from rlexp.reports.view import View, fold

_MAX_COMPARED_GROUPS = 20
_MAX_CURVE_POINTS = 40


@dataclass(eq=False)
class BenchmarkTask:
    study: Study
    label: str
    block: Block
    key: str  # of its metric
    groups: dict[str, Group]  # by their labels across tasks
    low: float = 0.0  # the score that is normalised to 0
    high: float = 0.0

    @property
    def metric(self) -> MetricFormat:
        return self.study.all_metrics[self.key]

    @property
    def sign(self) -> int:
        return -1 if self.metric.better == "lower" else 1

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Of the groups that have a result."""
        every = {label: self.block.values(group, self.key) for label, group in self.groups.items()}
        return {label: sample for label, sample in every.items() if sample}

    @cached_property
    def is_comparable(self) -> bool:
        return self.block.is_comparable(self.key, self.groups.values())

    def worst_and_best(self, scores: Sequence[float]) -> tuple[float, float]:
        return (min(scores), max(scores)) if self.sign > 0 else (max(scores), min(scores))

    def curve(self, label: str, x: str = "steps") -> Series | None:
        """Of its metric on validation."""
        if label not in self.groups:
            return None
        return self.study.curve(self.groups[label], x, f"validation/{self.key}", self.metric)


@dataclass(eq=False)
class Benchmark:
    tasks: list[BenchmarkTask]
    looks: dict[str, Look]  # by the groups' labels, in their order
    view: View
    notes: list[str] = field(default_factory=list)  # what was left out, and why
    title = ""  # its figures need none, where a study's have their task's

    @property
    def labels(self) -> list[str]:
        return list(self.looks)

    @cached_property
    def comparable_tasks(self) -> list[BenchmarkTask]:
        return [task for task in self.tasks if task.is_comparable]

    @cached_property
    def normalised_tasks(self) -> list[BenchmarkTask]:
        """Without a scores file, a task on which all runs score alike has no scale."""
        return [t for t in self.comparable_tasks if self.has_scales and t.low != t.high]

    @property
    def has_scales(self) -> bool:
        """A lone group would be measured only against itself."""
        return len(self.looks) > 1 or bool(self.view.scores)

    @cached_property
    def lacking(self) -> dict[str, list[str]]:
        """For each group that lacks some: the tasks on which it has no result."""
        gaps = {k: [t.label for t in self.tasks if k not in t.samples] for k in self.labels}
        return {label: tasks for label, tasks in gaps.items() if tasks}

    @cached_property
    def complete(self) -> list[str]:
        return [label for label in self.labels if label not in self.lacking]

    @cached_property
    def bootstraps(self) -> dict[str, StratifiedBootstrap]:
        return {k: StratifiedBootstrap(self.scores(k)) for k in self.complete if self.scores(k)}

    @cached_property
    def aggregates(self) -> dict[str, dict[str, Estimate]]:
        """For each complete group, each of `AGGREGATES`."""
        return {
            label: {name: getattr(bootstrap, name)() for name in AGGREGATES}
            for label, bootstrap in self.bootstraps.items()
        }

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Probability]:
        """Of the first group over the second. It needs no normalisation."""
        scores = {
            label: [task.sign * np.array(task.samples[label]) for task in self.comparable_tasks]
            for label in self.top(_MAX_COMPARED_GROUPS, self.complete)
        }
        pairs = ((a, b) for a in scores for b in scores if a != b and self.comparable_tasks)
        return {(a, b): probability_of_improvement(scores[a], scores[b]) for a, b in pairs}

    @cached_property
    def curves(self) -> dict[str, Series]:
        """The IQM of normalised validation scores, against the share of each run's steps."""
        found = ((k, self._curve(k)) for k in self.top(MAX_PLOTTED_GROUPS, list(self.aggregates)))
        return {label: curve for label, curve in found if curve}

    def scores(self, label: str) -> list[np.ndarray]:
        return [
            (np.array(t.samples[label]) - t.low) / (t.high - t.low) for t in self.normalised_tasks
        ]

    def groups(self, label: str) -> list[Group]:
        return [task.groups[label] for task in self.tasks if label in task.groups]

    def failures(self, label: str) -> Sample:
        """Holds no values: only whether failures could have improved the group's aggregates."""
        samples = [task.samples[label] for task in self.comparable_tasks]
        is_biased = any(sample.is_biased for sample in samples)
        return Sample((), 1.0, is_biased, any(sample.has_missing_seeds for sample in samples))

    def top(self, count: int, among: Sequence[str]) -> list[str]:
        """At most `count` groups: the baselines, and then the best by IQM."""

        def rank(label: str) -> tuple[bool, float]:
            iqm = self.aggregates[label]["iqm"].value if label in self.aggregates else -np.inf
            return self.groups(label)[0].is_baseline, iqm

        chosen = sorted(among, key=rank, reverse=True)[:count]
        return [label for label in among if label in chosen]

    @cached_property
    def _curve_ranges(self) -> dict[BenchmarkTask, tuple[float, float]]:
        """Without a scores file they span the curves, which start far below any finished run."""
        ranges = {}
        for task in self.normalised_tasks:
            runs = [c.runs for k in task.groups if (c := task.curve(k)) and c.runs is not None]
            points = [extreme(own) for own in runs for extreme in (np.nanmin, np.nanmax)]
            ends = task.low * task.metric.scale, task.high * task.metric.scale
            ranges[task] = ends if self.view.scores else task.worst_and_best([*points, *ends])
        return ranges

    def _curve(self, label: str) -> Series | None:
        """It has a point only where every seed on every task has one."""
        lines = []
        for task, (low, high) in self._curve_ranges.items():
            if (curve := task.curve(label)) is None or curve.runs is None:
                return None
            lines.append((100 * curve.x / curve.x[-1], (curve.runs - low) / (high - low)))
        start, count = max(x[0] for x, _ in lines), max(len(x) for x, _ in lines)
        grid = np.unique(np.linspace(start, 100, min(count, _MAX_CURVE_POINTS)))
        strata = [np.array([_within(grid, x, run) for run in runs]) for x, runs in lines]
        whole = [k for k in range(len(grid)) if not any(np.isnan(s[:, k]).any() for s in strata)]
        points = [StratifiedBootstrap([s[:, k] for s in strata]).iqm() for k in whole]
        return Series.of(grid[whole], points) if points else None


def _within(grid: np.ndarray, x: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Seeds log at slightly different steps, so a run's first and last values reach a little."""
    known = ~np.isnan(run)
    if not known.any():
        return np.full(len(grid), np.nan)
    near = (grid >= x[known][0] - 2) & (grid <= x[known][-1] + 2)
    return np.where(near, np.interp(grid, x[known], run[known]), np.nan)


def find_benchmark(studies: Sequence[Study], view: View) -> Benchmark | None:
    """There is one where tasks have a group in common, or where scores are given."""
    labels = {name: entry.label or name for name, entry in view.groups.items()}
    tasks, notes = [], []
    for study in (study for study in studies if study.is_first):
        if (block := study.headline_block) and (key := study.headline):
            groups = {labels[group.name]: group for group in study.groups}
            label = view.tasks[study.task].label or study.task
            tasks.append(BenchmarkTask(study, label, block, key, groups))
        else:
            notes.append(f"Left out across tasks: {study.title} has no result to compare.")
    present = [label for task in tasks for label in task.groups]
    if len(set(present)) == len(present) and not view.scores:
        return None
    if not tasks:
        raise InputError(f"scores={view.scores}: no run has a result to normalise.")
    ranges = _given_ranges(tasks, Path(view.scores)) if view.scores else _own_ranges(tasks)
    for task, ends in zip(tasks, ranges, strict=True):
        task.low, task.high = ends
    looks = {label: group.look for task in tasks for label, group in task.groups.items()}
    return Benchmark(tasks, {k: looks[k] for k in labels.values() if k in looks}, view, notes)


def _own_ranges(tasks: Sequence[BenchmarkTask]) -> Iterator[tuple[float, float]]:
    """From the worst run to the best."""
    for task in tasks:
        scores = [score for sample in task.samples.values() for score in sample] or [0.0]
        worst, best = task.worst_and_best(scores)
        yield worst, worst if np.isclose(worst, best, rtol=1e-12, atol=0) else best


def _given_ranges(tasks: Sequence[BenchmarkTask], path: Path) -> Iterator[tuple[float, float]]:
    rows = {fold(row.task): row for row in read_scores(path)}
    users: dict[ScoreRange, str] = {}
    for task in tasks:
        names = map(fold, [*task.study.names, task.label])
        if (row := next((rows[name] for name in names if name in rows), None)) is None:
            near = suggest(task.label, [row.task for row in rows.values()], max_listed=8)
            advice = f" {near}" if near.startswith("Did") else ""
            raise InputError(f"{path} has no row for {task.study.names[1]}. Add one.{advice}")
        if (other := users.setdefault(row, task.study.task)) != task.study.task:
            raise InputError(
                f"{row.place}: {row.task} could be `{other}` or `{task.study.task}`. Give each a "
                "row under that name."
            )
        subject = f"{row.place}: {task.label} is scored by {task.metric.heading}"
        if (row.high - row.low) * task.sign < 0:
            raise InputError(
                f"{subject}, where {task.metric.better} is better. Give the poor score as low, "
                "and the good one as high."
            )
        if task.metric.is_percent and max(abs(row.low), abs(row.high)) > 1:
            raise InputError(
                f"{subject}. Write its scores as in 0.95 or 95%, or choose another `metric` for "
                "it in a view."
            )
        yield row.low, row.high
