"""The results on one version of a task, sorted into blocks within which they may be compared."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.inputs import describe_keys
from rlexp.core.text import listed
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.versions import Merges
from rlexp.reports.reading.csv_files import find_gaps, read_episodes
from rlexp.reports.reading.groups import (
    TEST_KEYS,
    Group,
    canonical,
    created,
    form_groups,
    label_groups,
    split,
)
from rlexp.reports.reading.labels import Config, find_factors, name_all, natural
from rlexp.reports.reading.records import Metric, Record, SuiteDetails, read_record
from rlexp.reports.reading.versions import Today, Version, find_versions
from rlexp.reports.statistics import Sample, mean


@dataclass(eq=False)
class Block:
    """Scores on the very same episodes: one suite, with one key, under one set of overrides."""

    suite: str
    details: SuiteDetails
    overrides: dict[str, Any]
    records: dict[Group, list[Record]]  # one for each seed
    metrics: Mapping[str, Metric]
    title: str = ""

    def values(self, group: Group, metric: str) -> Sample:
        records = self.records.get(group, ())
        has_gaps = any((self.suite, metric) in record.gaps for record in records)
        return self.sample(group, metric, [r.summary.suites[self.suite] for r in records], has_gaps)

    def sample(
        self, group: Group, metric: str, seeds: Sequence[Mapping[str, Any]], has_gaps: bool
    ) -> Sample:
        """From each seed's means. One that finished no lap has no lap time."""
        values = [value for means in seeds if (value := means.get(metric)) is not None]
        successes = [means.get("success") or 0.0 for means in seeds if "success" in self.metrics]
        success = math.fsum(successes) / len(successes) if successes else 1.0
        # A failed episode is left out of a time, and is too short to gather many faults.
        kind = self.metrics[metric]
        gains_by_failing = not kind.percent and not metric.endswith("return")
        has_failures = has_gaps or len(values) < len(seeds) or (gains_by_failing and success < 1)
        is_flattered = kind.better is not None and has_failures
        return Sample(values, success, is_flattered, group.unfinished_share > 0)

    @property
    def columns(self) -> dict[str, str]:
        """Names it in a CSV file."""
        return {"suite": self.suite, "suite_key": self.details.key}

    @property
    def since_training(self) -> str:
        """Says so, if an eval scored the agents on another version of the task."""
        changed = listed(describe_keys(list(self.newest.summary.changes)), 2)
        return changed and f"after a change to {changed}"

    @property
    def newest(self) -> Record:
        return max((r for records in self.records.values() for r in records), key=created)


@dataclass(eq=False)
class Study:
    task: str  # with the version's name, for all but the first
    version: Version
    is_first: bool  # the current version, or else the newest
    groups: list[Group]
    notes: list[str] = field(default_factory=list)  # what was left out, and why

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        # Any one run may lack a column: a foreign task shows success only once it has had any.
        every = [record for group in self.groups for record in (*group.runs, *group.evals)]
        declared = {k: v for record in every for k, v in record.summary.metrics.items()}
        records = [record for group in self.groups for record in group.finished or group.evals]
        means = [suite for record in records for suite in record.summary.suites.values()]
        return {
            k: metric.sized_for(each.get(k) for each in means) for k, metric in declared.items()
        }

    @cached_property
    def differing_settings(self) -> list[str]:
        keys = dict.fromkeys(key for group in self.groups for key in group.settings)
        return [k for k in keys if len({repr(g.settings.get(k, ...)) for g in self.groups}) > 1]

    @cached_property
    def labels_hide_settings(self) -> bool:
        """Whether some difference is in no label, as those that come with an agent are not."""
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
        """For each library that not all finished runs had alike: who used which version."""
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
    def score(self) -> Metric:
        label = self.groups[0].newest.summary.score_label
        scores = (score for group in self.groups for score in group.validation_scores)
        return Metric(label=f"Validation: {label}", better="higher").sized_for(scores)

    @cached_property
    def blocks(self) -> list[Block]:
        """The runs' own test results."""
        return _blocks({g: g.finished + g.copies for g in self.groups}, self.metrics)

    @cached_property
    def eval_blocks(self) -> list[Block]:
        return _blocks({group: group.evals for group in self.groups}, self.metrics)

    @cached_property
    def ranked(self) -> list[Group]:
        """The groups that have a validation score, the best first."""
        scored = [group for group in self.groups if group.validation_scores]
        return sorted(scored, key=lambda g: g.merit(mean(g.validation_scores).value), reverse=True)

    def featured(self, most: int, among: Iterable[Group] | None = None) -> list[Group]:
        """Where there is no room for all: the baselines, and the best on validation."""
        allowed = set(self.groups if among is None else among)
        baselines = [group for group in self.groups if group.is_baseline]
        by_merit = dict.fromkeys([*baselines, *self.ranked, *self.groups])
        chosen = set([group for group in by_merit if group in allowed][:most])
        return [group for group in self.groups if group in chosen]


def load_studies(
    folders: Iterable[RunFolder], asked: Collection[Path] = ()
) -> tuple[list[Study], dict[Path, str]]:
    """A study for each version of each task, and what is wrong with each unreadable folder.

    The runs in the folders `asked` have just been found to be current.
    """
    records, unread, flaws = [], {}, {}
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        try:
            record = read_record(folder)
            if record.is_eval and not record.is_finished:
                raise InputError(f"{folder.path} is {record.summary.status}.")
        except InputError as error:
            unread[folder.path] = f"Left out: {error}"
            continue
        records.append(record)
        try:
            record.gaps = find_gaps(read_episodes(record)) if record.is_finished else frozenset()
        except InputError as error:
            record.has_episodes = False
            flaws[record] = f"{error} The run's means count, but tables of cases lack it."
    _follow_runs_of_format_1(records)

    studies, merges, today = [], Merges(record.folder for record in records), Today()
    for task, own in sorted(split(records, lambda record: record.task).items()):
        first = len(studies)
        for place, version in enumerate(find_versions(own, "task", merges, today, asked)):
            notes = [flaws[record] for record in version.records if record in flaws]
            agents = find_versions(version.records, "agent", merges, today, asked)
            name = f"{task} (version {version.name})" if place else task
            studies.append(Study(name, version, not place, form_groups(agents, notes), notes))
        label_groups([study.groups for study in studies[first:]])
    return studies, unread


def _follow_runs_of_format_1(records: list[Record]) -> None:
    """There the hash alone says what belongs together, since an eval's config is overridden."""
    first: dict[str, Record] = {}
    for record in sorted(records, key=lambda record: record.is_eval):
        if not record.summary.inputs:
            record.inputs = first.setdefault(record.summary.hash, record).inputs


def differ_in(prefix: str, records: Iterable[Record]) -> bool:
    """Whether their settings below `prefix` differ, such as the weights below `reward.`."""
    below = ({k: v for k, v in r.settings.items() if k.startswith(prefix)} for r in records)
    first = next(below, None)
    return any(settings != first for settings in below)


def reward_settings(record: Record) -> dict[str, Any]:
    """Those that can change what is paid."""
    prefixes = ("reward.", *record.summary.reward_settings)
    return {key: value for key, value in record.settings.items() if key.startswith(prefixes)}


def rewards_differ(records: Iterable[Record]) -> bool:
    return len({canonical(reward_settings(record)) for record in records}) > 1


def _blocks(records: dict[Group, list[Record]], metrics: Mapping[str, Metric]) -> list[Block]:
    found: dict[tuple[str, str, str], Block] = {}
    for group, own in records.items():
        for record in sorted(own, key=created, reverse=True):  # of two evals, the newer holds
            summary = record.summary
            for suite, details in summary.suite_details.items():
                identity = (suite, details.key, canonical(summary.overrides))
                fresh = Block(suite, details, summary.overrides, {}, metrics)
                block = found.setdefault(identity, fresh)
                seeds = block.records.setdefault(group, [])
                if all(other.summary.seed != summary.seed for other in seeds):
                    seeds.append(record)

    blocks = list(found.values())
    for block, overrides in zip(blocks, name_all([b.overrides for b in blocks]), strict=True):
        block.title = f"{block.suite}, {overrides}" if overrides else block.suite
        block.title += f", {block.since_training}" * bool(block.since_training)
    for namesakes in split(blocks, lambda block: block.title).values():
        if len(namesakes) > 1:
            _tell_apart(namesakes)
    suites = list(dict.fromkeys(block.suite for block in blocks))
    return sorted(
        blocks,
        key=lambda b: (
            sorted(b.overrides),
            suites.index(b.suite),
            [natural(value) for _, value in sorted(b.overrides.items())],
        ),
    )


def _tell_apart(blocks: Sequence[Block]) -> None:
    """Suites of one name, but of other episodes: say how they were asked for, or give the key."""
    configs = []
    for record in (block.newest for block in blocks):
        keys = (*TEST_KEYS, *record.summary.test_settings)
        configs.append(Config({}, {key: record.settings.get(key) for key in keys}))
    names = name_all(find_factors(configs))
    for block, name in zip(blocks, names, strict=True):
        size = f"{block.details.cases} × {block.details.episodes} episodes, {block.details.key[:6]}"
        block.title += f" ({name if name and names.count(name) == 1 else size})"
