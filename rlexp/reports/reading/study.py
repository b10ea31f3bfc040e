"""All the results on one task, sorted into blocks within which they may be compared."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from rlexp.core.errors import InputError
from rlexp.experiment.folder import RunFolder
from rlexp.reports.reading.csv_files import read_episodes
from rlexp.reports.reading.groups import TEST_KEYS, Group, canonical, created, form_groups, split
from rlexp.reports.reading.labels import Config, find_factors, name_all, natural
from rlexp.reports.reading.records import Metric, Record, SuiteDetails, read_record
from rlexp.reports.statistics import mean


@dataclass(eq=False)
class Block:
    """Scores on the very same episodes: one suite, with one key, under one set of overrides."""

    suite: str
    details: SuiteDetails
    overrides: dict[str, Any]
    records: dict[Group, list[Record]]  # one for each seed
    title: str = ""

    def values(self, group: Group, metric: str) -> list[float]:
        """One for each seed that has the metric: without a finished lap there is no lap time."""
        means = (r.summary.suites[self.suite].get(metric) for r in self.records.get(group, ()))
        return [value for value in means if value is not None]

    @property
    def columns(self) -> dict[str, str]:
        """Names it in a CSV file."""
        return {"suite": self.suite, "suite_key": self.details.key}

    @property
    def newest(self) -> Record:
        return max((r for records in self.records.values() for r in records), key=created)


@dataclass(eq=False)
class Study:
    task: str
    groups: list[Group]
    notes: list[str] = field(default_factory=list)  # what was left out, and why

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        declared = {k: v for group in self.groups for k, v in group.newest.summary.metrics.items()}
        records = [record for group in self.groups for record in group.finished or group.evals]
        means = [suite for record in records for suite in record.summary.suites.values()]
        return {
            k: metric.sized_for(each.get(k) for each in means) for k, metric in declared.items()
        }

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
        return _blocks({group: group.finished for group in self.groups})

    @cached_property
    def eval_blocks(self) -> list[Block]:
        return _blocks({group: group.evals for group in self.groups})

    @cached_property
    def ranked(self) -> list[Group]:
        """The groups that have a validation score, the highest first."""
        scored = [group for group in self.groups if group.validation_scores]
        return sorted(scored, key=lambda group: -mean(group.validation_scores).value)

    def featured(self, most: int, among: Iterable[Group] | None = None) -> list[Group]:
        """Where there is no room for all: the baselines, and the best on validation."""
        allowed = set(self.groups if among is None else among)
        baselines = [group for group in self.groups if group.is_baseline]
        by_merit = dict.fromkeys([*baselines, *self.ranked, *self.groups])
        chosen = set([group for group in by_merit if group in allowed][:most])
        return [group for group in self.groups if group in chosen]


def load_studies(folders: Iterable[RunFolder]) -> tuple[list[Study], dict[Path, str]]:
    """A study for each task, and what is wrong with each folder that could not be read."""
    records, unread = [], {}
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        try:
            record = read_record(folder)
            if record.is_finished:
                read_episodes(record)  # a half-copied run must not count in some tables only
            elif record.is_eval:
                raise InputError(f"{folder.path} is {record.summary.status}.")
            records.append(record)
        except InputError as error:
            unread[folder.path] = f"Left out: {error}"
    studies = []
    for task, own in sorted(split(records, lambda record: record.task).items()):
        notes: list[str] = []
        studies.append(Study(task, form_groups(own, notes), notes))
    return studies, unread


def differ_in(prefix: str, records: Iterable[Record]) -> bool:
    """Whether their settings below `prefix` differ, such as the weights below `reward.`."""
    below = ({k: v for k, v in r.settings.items() if k.startswith(prefix)} for r in records)
    first = next(below, None)
    return any(settings != first for settings in below)


def rewards_differ(records: Iterable[Record]) -> bool:
    records = list(records)
    keys = {"reward.", *(key for record in records for key in record.summary.reward_settings)}
    return any(differ_in(key, records) for key in keys)


def _blocks(records: dict[Group, list[Record]]) -> list[Block]:
    found: dict[tuple[str, str, str], Block] = {}
    for group, own in records.items():
        for record in sorted(own, key=created, reverse=True):  # of two evals, the newer holds
            summary = record.summary
            for suite, details in summary.suite_details.items():
                identity = (suite, details.key, canonical(summary.overrides))
                block = found.setdefault(identity, Block(suite, details, summary.overrides, {}))
                seeds = block.records.setdefault(group, [])
                if all(other.summary.seed != summary.seed for other in seeds):
                    seeds.append(record)

    blocks = list(found.values())
    for block, overrides in zip(blocks, name_all([b.overrides for b in blocks]), strict=True):
        block.title = f"{block.suite}, {overrides}" if overrides else block.suite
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
