"""The groups and results of one version of a task: all that a table or a figure draws on."""

import itertools
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rlexp.core.errors import InputError, suggest
from rlexp.core.task import Metric
from rlexp.reports.data.blocks import Block, Samples, case_samples, find_blocks, probe_curves
from rlexp.reports.data.frames import read_progress
from rlexp.reports.data.groups import Group
from rlexp.reports.data.labels import all_keys
from rlexp.reports.data.records import Record, common_folder, is_comparable
from rlexp.reports.data.series import X_LABELS, LearningCurves, Log, Series, learning_curve
from rlexp.reports.data.versions import Version
from rlexp.reports.statistics import MetricFormat, Statistic, mean
from rlexp.reports.view import View, fold

MAX_PLOTTED_GROUPS = 8  # as many as there are distinct colours
MAX_PLOTTED_SUITES = 6
_MAX_PLOTTED_METRICS = 3
_CURVE_COLUMNS = ("validation/score", "train/return", "agent/epsilon")
_MAX_LISTED_CASES = 50
_MAX_GROUPS_PER_CASE = 20
_LAST = {"checkpoint": "last"}  # the overrides of an eval that changes nothing else


@dataclass(eq=False)
class Study:
    task: str  # with the version's name, for all but the first
    version: Version
    is_first: bool  # the current version, or else the newest
    groups: list[Group]
    code: Version  # the current version of the agents' code
    notes: list[str]  # what was left out, and why
    view: View
    title: str  # in headings and captions: the view's label for it, or else `task`
    is_in_grids: bool = False  # whether figures across tasks take the place of its own curves

    def __post_init__(self) -> None:
        """Groups with different rewards are ranked by the task's own return, if it has one."""
        self.statistic = Statistic(self.view.statistic)
        self._logs: dict[Group, list[Log]] = {}
        self._curves: dict[tuple[Any, ...], Series | None] = {}
        runs = [run for group in self.groups for run in group.finished]
        has_own = all(run.summary.validation.get("own_return") is not None for run in runs)
        self.ranks_by_own_return = has_own and not is_comparable("return", runs)
        for group in self.groups:
            group.score_column = "own_return" if self.ranks_by_own_return else "score"

    @property
    def names(self) -> list[str]:
        """By which a user's file may know it: `gym Hopper-v5`, `Hopper-v5`, `Hopper` or `gym`."""
        if not self.is_first:
            return [self.task]
        env, _, gym_id = self.task.partition(" ")
        bare = gym_id.rpartition(":")[2]
        return [
            name for name in (self.task, gym_id, bare, re.sub(r"-v\d+$", "", bare), env) if name
        ]

    @cached_property
    def metrics(self) -> dict[str, MetricFormat]:
        """Those that the view chooses; all, if this task has none of them."""
        chosen = {
            key: self.all_metrics[key] for key in self.view.metrics if key in self.all_metrics
        }
        return chosen or self.all_metrics

    @cached_property
    def all_metrics(self) -> dict[str, MetricFormat]:
        # Any one run may lack a column: a Gymnasium task shows success only once it has had any.
        every = [record for group in self.groups for record in (*group.runs, *group.evals)]
        declared = {k: v for record in every for k, v in record.summary.table_metrics.items()}
        if "own_return" in declared:  # the one that compares every group leads
            declared = {"own_return": declared["own_return"]} | declared
        records = [record for group in self.groups for record in group.finished or group.evals]
        means = [suite for record in records for suite in record.summary.suites.values()]
        return {k: self._format(k, v, (each.get(k) for each in means)) for k, v in declared.items()}

    def _format(self, key: str, metric: Metric, values: Iterable[float | None]) -> MetricFormat:
        digits = self.view.digits
        if entry := self.view.metrics.get(key):
            label = (entry.label or metric.label).removesuffix(" (%)" * metric.percent)
            metric = metric._replace(label=label, better=entry.better or metric.better)
            digits = digits if entry.digits is None else entry.digits
        usual = MetricFormat.of(metric, values)
        return usual if digits is None else usual._replace(digits=digits)

    @cached_property
    def headline(self) -> str | None:
        """The one metric that stands for the task."""
        if (entry := self.view.tasks.get(self.task)) and entry.metric:
            return self._chosen_headline(entry.metric)
        keys = [key for key, metric in self.metrics.items() if metric.better]
        keys = keys or [key for key, metric in self.all_metrics.items() if metric.better]
        runs = [run for group in self.groups for run in group.finished]
        if self.metrics is self.all_metrics and not any(run.has_own_score for run in runs):
            keys.sort(key=lambda key: not key.endswith("return"))
        return min(keys, key=lambda key: not is_comparable(key, runs), default=None)

    def _chosen_headline(self, typed: str) -> str:
        place = self.view.place("tasks", self.task, "metric")
        for key, metric in self.all_metrics.items():
            if fold(typed) in (fold(key), fold(metric.heading)):
                if metric.better:
                    return key
                raise InputError(
                    f"{place}: {key} is neither better high nor better low. Under `metrics`, "
                    f"write `{key}: {{better: higher}}` or lower."
                )
        advice = suggest(typed, self.all_metrics)
        raise InputError(f"{place}: {self.task} has no metric `{typed}`. {advice}")

    @cached_property
    def headline_block(self) -> Block | None:
        """Its first suite, on the episodes that most groups were scored on."""
        alike = [block for block in self.blocks if block.suite == self.blocks[0].suite]
        return max(alike, key=lambda block: len(block.records), default=None)

    @property
    def main_metrics(self) -> dict[str, MetricFormat]:
        """The first few, for figures. Those with a better direction go before the rest."""
        directed = {key: metric for key, metric in self.metrics.items() if metric.better}
        shown = directed if directed and self.metrics is self.all_metrics else self.metrics
        return dict(list(shown.items())[:_MAX_PLOTTED_METRICS])

    @property
    def headings(self) -> list[str]:
        return [metric.heading for metric in self.metrics.values()]

    @cached_property
    def differing_settings(self) -> list[str]:
        keys = all_keys(group.settings for group in self.groups)
        return [k for k in keys if len({repr(g.settings.get(k, ...)) for g in self.groups}) > 1]

    @cached_property
    def labels_hide_settings(self) -> bool:
        """Whether some difference is in no label, such as the defaults that come with an agent."""
        return self.labels_are_cut or any(
            key in group.settings and key not in group.factors
            for key in self.differing_settings
            for group in self.groups
        )

    @property
    def labels_are_cut(self) -> bool:
        return any(re.search(r" \+\d+ more", group.label) for group in self.groups)

    @cached_property
    def library_versions(self) -> dict[str, dict[str, list[str]]]:
        """For each library whose version differs between runs: the runs that used each version."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for group in self.groups:
            for run in group.finished:
                for library, version in run.summary.versions.items():
                    found[library][version].append(f"{group.label} seed {run.summary.seed}")
        return {library: users for library, users in found.items() if len(users) > 1}

    @property
    def has_runs(self) -> bool:
        """A folder may hold only evals, of runs that lie elsewhere."""
        return any(group.runs for group in self.groups)

    @cached_property
    def score(self) -> MetricFormat:
        summary = self.groups[0].newest.summary
        label = "Own return" if self.ranks_by_own_return else summary.score_label
        scores = (score for group in self.groups for score in group.validation_scores)
        return self._format("", Metric(f"Validation: {label}", "higher"), scores)

    @cached_property
    def blocks(self) -> list[Block]:
        """The runs' own test results."""
        if self.view.checkpoint == "last":
            return self._blocks({group: self._last_checkpoints(group) for group in self.groups})
        return self._blocks({group: group.finished + group.copies for group in self.groups})

    @cached_property
    def eval_blocks(self) -> list[Block]:
        shown_above = _LAST if self.view.checkpoint == "last" and self.has_runs else None
        evals = {g: [e for e in g.evals if e.summary.overrides != shown_above] for g in self.groups}
        return self._blocks(evals)

    def _blocks(self, records: dict[Group, list[Record]]) -> list[Block]:
        """Of the suites that the view chooses; of all, if this task has none of them."""
        blocks, chosen = find_blocks(records, self.all_metrics), []
        for suite, entry in self.view.suites.items():
            for block in (block for block in blocks if block.suite == suite):
                block.title = (entry.label or suite) + block.title.removeprefix(suite)
                chosen.append(block)
        own = (r.summary.suites for group in self.groups for r in (*group.runs, *group.evals))
        return chosen if any(suites.keys() & self.view.suites for suites in own) else blocks

    def _last_checkpoints(self, group: Group) -> list[Record]:
        """The evals of its last checkpoints, in place of its runs. A baseline has only one."""
        scored = [record for record in group.evals if record.summary.overrides == _LAST]
        for run in group.finished:
            if not run.summary.steps:
                scored.append(run)
            elif all(record.summary.seed != run.summary.seed for record in scored):
                folder = shlex.quote(str(common_folder(r for g in self.groups for r in g.runs)))
                raise InputError(
                    f"{self.view.place('checkpoint')}: the last checkpoint of {run.folder.path} "
                    f"has not been scored. Run: python -m rlexp eval -m {folder} checkpoint=last"
                )
        changes = {"overrides": {}, **_LAST}
        return [replace(r, summary=r.summary.model_copy(update=changes)) for r in scored]

    @property
    def main_blocks(self) -> list[Block]:
        return self.blocks if self.has_runs else self.eval_blocks

    @cached_property
    def probes(self) -> dict[str, dict[str, list[Block]]]:
        """The `probe_curves` of each numeric key that evals differ in."""
        keys = all_keys(block.overrides for block in self.eval_blocks)
        keys = [key for key in keys if key not in ("episodes", "test_seed")]
        return {key: curves for key in keys if (curves := probe_curves(key, self.eval_blocks))}

    @cached_property
    def other_evals(self) -> list[Block]:
        """Those that lie on no probe curve."""
        probed = {b for curves in self.probes.values() for own in curves.values() for b in own}
        return [block for block in self.eval_blocks if block not in probed]

    @cached_property
    def cases(self) -> dict[Block, dict[str, Samples]]:
        """For each block of several cases, the samples of each case."""
        blocks = [*self.blocks, *self.other_evals[:MAX_PLOTTED_SUITES]]
        blocks = [block for block in blocks if 1 < block.details.cases <= _MAX_LISTED_CASES]
        present = (group for block in blocks for group in block.records)
        return case_samples(blocks, self.top_groups(_MAX_GROUPS_PER_CASE, present))

    @cached_property
    def learners(self) -> list[Group]:
        return [group for group in self.groups if any(run.summary.steps for run in group.finished)]

    def curves_of(
        self, groups: Iterable[Group], x: str, y: str, *, smooth: bool = True
    ) -> dict[str, Series]:
        """By the labels of those that logged `y`."""
        return {g.label: curve for g in groups if (curve := self.curve(g, x, y, smooth=smooth))}

    @property
    def logged_curves(self) -> LearningCurves:
        """Not smoothed, and of as many groups as a figure can show."""
        axes = [
            *itertools.product(X_LABELS, _CURVE_COLUMNS),
            *(("steps", y) for y in self.task_curves),
        ]
        groups = self.top_groups(MAX_PLOTTED_GROUPS, self.learners)
        return {(x, y): self.curves_of(groups, x, y, smooth=False) for x, y in axes}

    def curve(
        self, group: Group, x: str, y: str, metric: MetricFormat | None = None, *,
        smooth: bool = True,
    ) -> Series | None:  # fmt: skip
        """One column of progress.csv against another; with `metric`, in its heading's units."""
        y = f"validation/{group.score_column}" if y == "validation/score" else y
        smoothing = self.view.smoothing if smooth and y != "agent/epsilon" else 0.0
        if (key := (group, x, y, smoothing, metric)) not in self._curves:
            logs = self._logs_of(group)
            self._curves[key] = learning_curve(logs, x, y, self.statistic, smoothing, metric)
        return self._curves[key]

    def _logs_of(self, group: Group) -> list[Log]:
        if group not in self._logs:
            self._logs[group] = []
            for run in (run for run in group.finished if run.summary.steps):
                try:
                    log = read_progress(run)
                    self._logs[group].append(dict(zip(log, log.to_numpy(float).T, strict=True)))
                except InputError as error:
                    self.notes.append(f"Left out of the curves: {error}")
        return self._logs[group]

    @cached_property
    def curve_labels(self) -> dict[str, str]:
        """For each column of progress.csv that has a curve."""
        labels = (self.score.heading, "Training return", "Exploration ε")
        return dict(zip(_CURVE_COLUMNS, labels, strict=True)) | self.task_curves

    @cached_property
    def task_curves(self) -> dict[str, str]:
        """The columns of progress.csv that the task asks for, such as reward terms, with labels."""
        runs = (run for group in self.learners for run in group.finished)
        curves = {column: label for run in runs for column, label in run.summary.curves.items()}
        if self.ranks_by_own_return:  # it is the score, whose curve comes first
            curves.pop("validation/own_return", None)
        return curves

    @cached_property
    def ranked(self) -> list[Group]:
        """The groups that have a validation score, the best first."""
        scored = [group for group in self.groups if group.validation_scores]
        keys = {group: group.rank_key(mean(group.validation_scores).value) for group in scored}
        return sorted(keys, key=keys.__getitem__, reverse=True)

    @property
    def is_search(self) -> bool:
        """Whether settings were swept, and not only agents or other config groups."""
        return len(self.ranked) > 1 and any("." in key for g in self.ranked for key in g.factors)

    @property
    def scores_are_comparable(self) -> bool:
        """Validation scores are not, if they are returns under different rewards."""
        runs = [run for group in self.ranked for run in group.finished]
        are_returns = all(run.is_scored_by_return for run in runs) and not self.ranks_by_own_return
        return is_comparable("return", runs) or not are_returns

    def top_groups(self, count: int, among: Iterable[Group] | None = None) -> list[Group]:
        """At most `count` groups: the baselines, and then the best on validation."""
        allowed = set(self.groups if among is None else among)
        baselines = [group for group in self.groups if group.is_baseline]
        by_rank = dict.fromkeys([*baselines, *self.ranked, *self.groups])
        chosen = set([group for group in by_rank if group in allowed][:count])
        return [group for group in self.groups if group in chosen]
