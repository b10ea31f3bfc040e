"""The groups and results of one version of a task: all that a table or a figure draws on."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.task import Metric
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.merges import Merges
from rlexp.reports.data.blocks import Block, Samples, case_samples, find_blocks, probe_curves
from rlexp.reports.data.frames import find_gaps, read_episodes, read_progress
from rlexp.reports.data.groups import Group, form_groups, group_by, label_groups
from rlexp.reports.data.labels import all_keys
from rlexp.reports.data.records import Record, is_comparable, read_record
from rlexp.reports.data.series import LearningCurves, learning_curves
from rlexp.reports.data.versions import CurrentInputs, Version, find_versions
from rlexp.reports.statistics import MetricFormat, Statistic, mean

MAX_PLOTTED_GROUPS = 8  # as many as there are distinct colours
MAX_PLOTTED_SUITES = 6
_MAX_PLOTTED_METRICS = 3
_MAX_LISTED_CASES = 50
_MAX_GROUPS_PER_CASE = 20


@dataclass(eq=False)
class Study:
    task: str  # with the version's name, for all but the first
    version: Version
    is_first: bool  # the current version, or else the newest
    groups: list[Group]
    statistic: Statistic
    notes: list[str]  # what was left out, and why

    def __post_init__(self) -> None:
        """Groups with different rewards are ranked by the task's own return, if it has one."""
        runs = [run for group in self.groups for run in group.finished]
        has_own = all(run.summary.validation.get("own_return") is not None for run in runs)
        self.ranks_by_own_return = has_own and not is_comparable("return", runs)
        for group in self.groups if self.ranks_by_own_return else ():
            group.score_column = "own_return"

    @cached_property
    def metrics(self) -> dict[str, MetricFormat]:
        # Any one run may lack a column: a Gymnasium task shows success only once it has had any.
        every = [record for group in self.groups for record in (*group.runs, *group.evals)]
        declared = {k: v for record in every for k, v in record.summary.table_metrics.items()}
        if "own_return" in declared:  # the one that compares every group leads
            declared = {"own_return": declared["own_return"]} | declared
        records = [record for group in self.groups for record in group.finished or group.evals]
        means = [suite for record in records for suite in record.summary.suites.values()]
        return {k: MetricFormat.of(v, (each.get(k) for each in means)) for k, v in declared.items()}

    @property
    def main_metrics(self) -> dict[str, MetricFormat]:
        """The first few, for figures. Those with a better direction go before the rest."""
        directed = {key: metric for key, metric in self.metrics.items() if metric.better}
        return dict(list((directed or self.metrics).items())[:_MAX_PLOTTED_METRICS])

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
        return MetricFormat.of(Metric(f"Validation: {label}", "higher"), scores)

    @cached_property
    def blocks(self) -> list[Block]:
        """The runs' own test results."""
        return find_blocks({g: g.finished + g.copies for g in self.groups}, self.metrics)

    @cached_property
    def eval_blocks(self) -> list[Block]:
        return find_blocks({group: group.evals for group in self.groups}, self.metrics)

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

    @cached_property
    def curves(self) -> LearningCurves:
        """The learning curves of as many groups as a figure can show."""
        logs = defaultdict(list)
        for group in self.top_groups(MAX_PLOTTED_GROUPS, self.learners):
            for run in group.finished:
                try:
                    log = read_progress(run)
                    log["validation/score"] = log.get(f"validation/{group.score_column}", math.nan)
                    logs[group.label].append(log)
                except InputError as error:
                    self.notes.append(f"Left out of the curves: {error}")
        return learning_curves(logs, self.statistic, self.task_curves)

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


def load_studies(
    runs: Sequence[RunFolder], statistic: Statistic, up_to_date: Collection[Path] = ()
) -> tuple[list[Study], dict[Path, str]]:
    """A study for each version of each task, and what is wrong with each unreadable run or eval."""
    records, unread, damage = [], {}, {}
    folders = [*runs, *(folder for run in runs for folder in run.evals())]
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        try:
            record = read_record(folder)
            if record.summary.is_eval and not record.is_finished:
                raise InputError(f"{folder.path} is {record.status}.")
        except InputError as error:
            unread[folder.path] = f"Left out: {error}"
            continue
        records.append(record)
        try:
            record.gaps = find_gaps(read_episodes(record)) if record.is_finished else frozenset()
        except InputError as error:
            record.has_episodes = False
            damage[record] = f"{error} The run's means count, but tables of cases lack it."
    _link_evals_of_format_1(records)

    merges, now = Merges(record.folder for record in records), CurrentInputs(up_to_date)
    studies: list[Study] = []
    for task, own in sorted(group_by(records, lambda record: record.task).items()):
        first = len(studies)
        for place, version in enumerate(find_versions(own, "task", merges, now)):
            notes = [damage[record] for record in version.records if record in damage]
            agents = find_versions(version.records, "agent", merges, now)
            name = f"{task} (version {version.name})" if place else task
            groups = form_groups(agents, notes)
            studies.append(Study(name, version, not place, groups, statistic, notes))
        label_groups([study.groups for study in studies[first:]])
    return studies, unread


def _link_evals_of_format_1(records: list[Record]) -> None:
    """Give an eval of format 1 its run's inputs, which its overridden config cannot tell."""
    first: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: record.summary.is_eval):
        if not record.summary.inputs:
            record.inputs = first.setdefault(record.summary.hash, record).inputs
