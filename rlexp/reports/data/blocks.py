"""Sorts results into blocks, within which groups were scored on the very same episodes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from rlexp.core.inputs import describe_keys
from rlexp.core.text import listed
from rlexp.experiment.summary import SuiteDetails
from rlexp.reports.data import labels
from rlexp.reports.data.frames import read_case_means
from rlexp.reports.data.groups import TEST_KEYS, Group, group_by
from rlexp.reports.data.records import Record, canonical, created, is_comparable
from rlexp.reports.statistics import MetricFormat, Sample

Metrics = dict[str, MetricFormat]
Samples = dict[Group, dict[str, Sample]]
"""For each group and metric, a value from each seed."""


@dataclass(eq=False)
class Block:
    """The results on one suite, with one suite key, under one set of overrides."""

    suite: str
    details: SuiteDetails
    overrides: dict[str, Any]
    records: dict[Group, list[Record]]  # one for each seed
    metrics: Metrics
    title: str = ""

    def values(self, group: Group, metric: str) -> Sample:
        records = self.records.get(group, ())
        has_gaps = any((self.suite, metric) in record.gaps for record in records)
        return self.sample(group, metric, [r.summary.suites[self.suite] for r in records], has_gaps)

    def samples(self, groups: Iterable[Group]) -> Samples:
        return {group: {key: self.values(group, key) for key in self.metrics} for group in groups}

    def sample(
        self, group: Group, metric: str, seeds: Sequence[Mapping[str, Any]], has_gaps: bool
    ) -> Sample:
        """From each seed's means. One that finished no lap has no lap time."""
        values = [value for means in seeds if (value := means.get(metric)) is not None]
        successes = [means.get("success") or 0.0 for means in seeds if "success" in self.metrics]
        success = math.fsum(successes) / len(successes) if successes else 1.0
        # A failed episode has no lap time, and ends before it can hit many cones.
        kind = self.metrics.get(metric) or MetricFormat(metric)
        gains_by_failing = not kind.is_percent and not metric.endswith("return")
        has_failures = has_gaps or len(values) < len(seeds) or (gains_by_failing and success < 1)
        is_biased = kind.better is not None and has_failures
        return Sample(values, success, is_biased, group.unfinished_fraction > 0)

    def is_comparable(self, metric: str, groups: Iterable[Group]) -> bool:
        return is_comparable(metric, (self.records[g][0] for g in groups if g in self.records))

    @property
    def is_itemised(self) -> bool:
        """Whether its cases are too unlike for their mean, as changes to a car are."""
        return bool(self.details.case_means)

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


def find_blocks(records: dict[Group, list[Record]], metrics: Metrics) -> list[Block]:
    found: dict[tuple[str, str, str], Block] = {}
    for group, own in records.items():
        for record in sorted(own, key=created, reverse=True):  # of two evals, keep the newer
            summary = record.summary
            for suite, details in summary.suite_details.items():
                identity = (suite, details.key, canonical(summary.overrides))
                fresh = Block(suite, details, summary.overrides, {}, metrics)
                block = found.setdefault(identity, fresh)
                seeds = block.records.setdefault(group, [])
                if all(other.summary.seed != summary.seed for other in seeds):
                    seeds.append(record)

    blocks = list(found.values())
    names = labels.make_labels([block.overrides for block in blocks])
    for block, overrides in zip(blocks, names, strict=True):
        block.title = f"{block.suite}, {overrides}" if overrides else block.suite
        block.title += f", {block.since_training}" * bool(block.since_training)
    for same_title in group_by(blocks, lambda block: block.title).values():
        if len(same_title) > 1:
            _disambiguate(same_title)
    suites = list(dict.fromkeys(block.suite for block in blocks))
    return sorted(
        blocks,
        key=lambda b: (
            sorted(b.overrides),
            suites.index(b.suite),
            [labels.natural_key(value) for _, value in sorted(b.overrides.items())],
        ),
    )


def _disambiguate(blocks: Sequence[Block]) -> None:
    """Suites of one name, but of other episodes: say how they were asked for, or give the key."""
    configs = []
    for record in (block.newest for block in blocks):
        keys = (*TEST_KEYS, *record.summary.test_settings)
        configs.append(labels.Config({}, {key: record.settings.get(key) for key in keys}))
    names = labels.make_labels(labels.find_factors(configs))
    for block, name in zip(blocks, names, strict=True):
        size = f"{block.details.cases} × {block.details.episodes} episodes, {block.details.key[:6]}"
        block.title += f" ({name if name and names.count(name) == 1 else size})"


def case_samples(blocks: Iterable[Block], groups: list[Group]) -> dict[Block, dict[str, Samples]]:
    """For each block, the samples of each of its cases."""
    found: dict[Block, dict[str, Samples]] = defaultdict(lambda: defaultdict(dict))
    read = cache(read_case_means)
    for block, group in itertools.product(blocks, groups):
        records = [record for record in block.records.get(group, ()) if record.has_episodes]
        rows = [row for record in records for row in read(record) if row.suite == block.suite]
        for case, seeds in group_by(rows, lambda row: row.case).items():
            means, gaps = [row.means for row in seeds], {gap for row in seeds for gap in row.gaps}
            samples = {key: block.sample(group, key, means, key in gaps) for key in block.metrics}
            found[block][case][group] = samples
    return dict(found)


def probe_curves(key: str, blocks: Sequence[Block]) -> dict[str, list[Block]]:
    """Evals that differ only in the number `key`: for each curve's title, a block at each level."""

    def rest(block: Block) -> dict[str, Any]:
        return {other: value for other, value in block.overrides.items() if other != key}

    def conditions(block: Block) -> str:
        # The task's behaviour is known only at the run's own level, so it cannot tell curves apart.
        changes = [c for c in block.newest.summary.changes.items() if "behaviour:" not in c[0]]
        return canonical([block.suite, rest(block), changes])

    probed, curves = [block for block in blocks if labels.is_number(block.overrides.get(key))], []
    for alike in group_by(probed, conditions).values():
        alike.sort(key=lambda block: created(block.newest))  # of two at one level, keep the newer
        levels = {block.overrides[key]: block for block in alike}
        if len(levels) > 1:
            curves.append([levels[level] for level in sorted(levels)])
    names = labels.make_labels([rest(curve[0]) for curve in curves])
    return {
        ", ".join(filter(None, [curve[0].suite, name, curve[0].since_training])): curve
        for curve, name in zip(curves, names, strict=True)
    }
