"""Groups as points on a grid of factors: two-factor matrices, and the ranking on validation."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rlexp.reports.reading.groups import Group, canonical, split
from rlexp.reports.reading.labels import (
    Config,
    Factors,
    find_factors,
    natural,
    short_keys,
    spell,
)
from rlexp.reports.reading.records import Metric
from rlexp.reports.reading.study import Block, Study, reward_settings, rewards_differ
from rlexp.reports.statistics import Sample, difference
from rlexp.reports.tables.notes import (
    GROUP_HEADINGS,
    budgets,
    caveats,
    command_for,
    is_comparable,
    names_of,
)
from rlexp.reports.tables.table import (
    EXCLUDES_ZERO,
    NO_VALUE,
    Cell,
    Effect,
    Row,
    Style,
    Table,
    describe,
    marks_of,
)

_MOST_PAIRS = 6
_MOST_SLICES = 3
_MOST_LEVELS = 12


@dataclass
class Matrix:
    """The groups that differ in just two factors. Nothing is averaged over the other factors."""

    keys: tuple[str, str]  # of the rows, and of the columns
    rows: list[str]
    columns: list[str]
    groups: dict[tuple[str, str], Group]
    fixed: str  # the levels of the other factors

    @property
    def is_crossed(self) -> bool:
        """Changes made one at a time fill only one row and one column."""
        sizes = len(self.rows), len(self.columns)
        is_filled = len(self.groups) >= max(sum(sizes), sizes[0] * sizes[1] / 2)
        return min(sizes) > 1 and max(sizes) <= _MOST_LEVELS and is_filled

    def within(self, title: str) -> str:
        return f"{title}, {self.fixed}" if self.fixed else title


def find_matrices(study: Study) -> list[list[Matrix]]:
    """For each crossed pair of factors, a matrix at each level of the others.

    Where those levels are many, only at those of the best on validation.
    """
    groups = [g for g in study.groups if g.finished and g.code is study.groups[0].code]
    levels = dict(zip(groups, _levels(groups), strict=True))
    merit = {group: rank for rank, group in enumerate(study.ranked)}
    words = {g: {k: f"{k}={spell(v)}" for k, v in own.items()} for g, own in levels.items()}
    keys = list(dict.fromkeys(key for own in levels.values() for key in own))
    if len(keys) > 2 and "agent" in keys:  # a matrix for each agent says all there is to say
        keys.remove("agent")
    found = []
    for pair in itertools.combinations(keys, 2):
        others = {g: " ".join(w for k, w in words[g].items() if k not in pair) for g in groups}
        slices = split([g for g in groups if set(pair) <= set(levels[g])], others.__getitem__)
        matrices = [_matrix(pair, own, levels, k) for k, own in slices.items() if len(own) >= 4]
        matrices = [matrix for matrix in matrices if matrix.is_crossed]
        if len(matrices) > _MOST_SLICES:
            matrices.sort(key=lambda m: min(merit.get(g, len(merit)) for g in m.groups.values()))
            del matrices[1:]
        if matrices:
            found.append(matrices)
        if len(found) == _MOST_PAIRS:
            break
    return found


def matrix_table(name: str, study: Study, slices: list[Matrix], key: str, style: Style) -> Table:
    """One metric over one pair of factors, on every suite."""
    metric, (row_key, column_key) = study.metrics[key], slices[0].keys
    columns = list(dict.fromkeys(column for matrix in slices for column in matrix.columns))
    title = f"{metric.heading} by {row_key} and {column_key}"
    table = Table(name, title, [row_key], [f"{column_key}={column}" for column in columns])
    for block, matrix in itertools.product(study.blocks, slices):
        shown = {place: g for place, g in matrix.groups.items() if g in block.records}
        samples = {place: block.values(group, key) for place, group in shown.items()}
        contest = is_comparable(key, (block.records[group][0] for group in shown.values()))
        cells = style.column(samples, metric, contest=contest)
        for row in matrix.rows if shown else ():
            across = [cells.get((row, column), Cell(NO_VALUE)) for column in columns]
            own = [shown[row, column] for column in columns if (row, column) in shown]
            commands = "\n".join(command_for(block.records[group]) for group in own)
            table.rows.append(Row([row], across, matrix.within(block.title), commands))
        table.data += [
            {"task": study.task, "group": group.label, **block.columns, "metric": key}
            | {"row": f"{row_key}={place[0]}", "column": f"{column_key}={place[1]}"}
            | describe(samples[place], metric)
            for place, group in shown.items()
        ]
    groups = [group for matrix in slices for group in matrix.groups.values()]
    table.notes = [style.legend, budgets(groups), *caveats(study, study.blocks, groups)]
    return table


def interaction_table(name: str, study: Study, slices: list[Matrix], style: Style) -> Table:
    """Of 2 × 2 matrices: whether the two changes together do more than the sum of each alone."""
    headings = [metric.heading for metric in study.metrics.values()]
    table = Table(name, "Interaction of {} and {}".format(*slices[0].keys), ["Suite"], headings)
    for matrix, block in itertools.product(slices, study.blocks):
        places = list(itertools.product(matrix.rows, matrix.columns))
        corners = [matrix.groups[place] for place in places if place in matrix.groups]
        if len(places) == len(corners) == 4 and all(group in block.records for group in corners):
            cells = [
                _interaction(table, study, block, matrix, corners, m, style) for m in study.metrics
            ]
            table.rows.append(Row([block.title], cells, matrix.fixed))
    groups = [group for matrix in slices for group in matrix.groups.values()]
    table.notes = [
        "The effect of both changes together, less the effects of each alone, ± its 95% Welch "
        "interval. Zero means that they simply add up.",
        budgets(groups),
        *caveats(study, study.blocks, groups),
    ]
    table.bold_means = EXCLUDES_ZERO
    return table


def ranking_table(name: str, study: Study, style: Style) -> Table:
    """Test results stand beside the validation score, and play no part in the order."""
    merit = {g: g.merit(style.estimate(g.validation_scores).value) for g in study.ranked}
    scores = {
        group: Sample(group.validation_scores, success, lacks_seeds=unfinished < 0)
        for group, (unfinished, success, _) in merit.items()
    }
    # A return says nothing about the weights that it was paid by, so each has its own ranking.
    is_fair = scores_are_comparable(study.ranked)
    leagues = split(
        (group for group in study.groups if group in merit),
        lambda group: "" if is_fair else canonical(reward_settings(group.newest)),
    )
    rivals = {g: league for league in leagues.values() for g in league}
    groups = [
        g for own in leagues.values() for g in sorted(own, key=merit.__getitem__, reverse=True)
    ]
    keys = short_keys(dict.fromkeys(key for group in groups for key in group.factors))
    columns = {study.score.heading: style.column(scores, study.score, contest=is_fair)}
    if counts_success := len({sample.success for sample in scores.values()}) > 1:
        success = Metric(label="Validation: Success", percent=True, digits=1)
        successes = {group: Sample(group.validation_successes) for group in groups}
        columns = {success.heading: style.column(successes, success)} | columns
    widest = sorted(study.blocks, key=lambda block: -len(block.records))[:1]
    for block, (key, metric) in itertools.product(widest, list(study.metrics.items())[:2]):
        tested = {group: block.values(group, key) for group in groups}
        columns[f"{block.title}: {metric.heading}"] = style.column(tested, metric, contest=False)

    has_versions = len({group.code for group in groups}) > 1
    headings = ["Rank", *keys.values(), *["Code"] * has_versions, *GROUP_HEADINGS[1:]]
    table = Table(name, "Ranked on validation", headings, list(columns))
    for group in groups:
        ahead = sum(merit[other] > merit[group] for other in rivals[group])  # equals share a rank
        rank = 1 + ahead if len(rivals[group]) > 1 else None
        names = [spell(group.factors[key]) if key in group.factors else "" for key in keys]
        names += [*[group.code.name] * has_versions, names_of(group)[1]]
        cells = [column[group] for column in columns.values()]
        command = command_for(group.finished)
        table.rows.append(Row([str(rank or NO_VALUE), *names], cells, command=command))
        table.data.append(
            {"task": study.task, "rank": rank, "group": group.label, "metric": "validation/score"}
            | describe(group.validation_scores, study.score)
            | {key: group.factors.get(key) for key in keys}
        )
    table.notes = [
        f"{style.legend} The winner's validation score is flattered by having been chosen.",
        *caveats(study, widest, study.groups),
    ]
    if counts_success:
        table.notes.append("Success ranks before the return, which failing early may raise.")
    if not is_fair:
        table.notes.append("The score is a return, so only groups with one reward are ranked.")
    return table


def is_search(study: Study) -> bool:
    """Whether settings were swept, and not only agents or other groups."""
    return len(study.ranked) > 1 and any("." in key for g in study.ranked for key in g.factors)


def _interaction(
    table: Table, study: Study, block: Block, matrix: Matrix, corners: list[Group], key: str,
    style: Style,
) -> Cell:  # fmt: skip
    samples, metric = [block.values(group, key) for group in corners], study.metrics[key]
    if not all(samples) or not is_comparable(key, (block.records[g][0] for g in corners)):
        return Cell(NO_VALUE)
    neither, second, first, both = map(style.estimate, samples)
    estimate, marks = difference([both, neither], [first, second]), marks_of(samples)
    effect = Effect(estimate, estimate.excludes_zero and not marks, marks, largest_share=2.0)
    table.data.append(
        {"task": study.task, "factors": " x ".join(matrix.keys), "fixed": matrix.fixed}
        | {**block.columns, "metric": key, **effect.describe(metric)}
    )
    return effect.cell(metric)


def scores_are_comparable(groups: Sequence[Group]) -> bool:
    runs = [run for group in groups for run in group.finished]
    validations = (run.summary.validation for run in runs)
    score_is_return = all(each.get("score") == each.get("return") for each in validations)
    return not (score_is_return and rewards_differ(runs))


def _levels(groups: Sequence[Group]) -> list[Factors]:
    """Factors as a grid sees them: without variants' names, and each augmentation by itself."""
    factors = find_factors([Config(group.choices, group.settings) for group in groups])
    names = sorted({name for group in groups for name in group.augmentations})
    switched = [name for name in names if any(name not in g.augmentations for g in groups)]
    for group, own in zip(groups, factors, strict=True):
        own.pop("aug", None)
        own |= {f"aug.{n}": "on" if n in group.augmentations else "off" for n in switched}
    # Keys that always change together are one factor, named after the first.
    leaders: dict[tuple[int, ...], str] = {}
    for key in dict.fromkeys(key for own in factors for key in own):
        column = [repr(own.get(key)) for own in factors]
        leaders.setdefault(tuple(map(column.index, column)), key)
    short = short_keys(leaders.values())
    return [{short[key]: own[key] for key in short if key in own} for own in factors]


def _matrix(
    pair: tuple[str, str], groups: list[Group], levels: dict[Group, Factors], fixed: str
) -> Matrix:
    rows, columns = (_in_order(levels[group][key] for group in groups) for key in pair)
    places = split(groups, lambda g: (spell(levels[g][pair[0]]), spell(levels[g][pair[1]])))
    return Matrix(pair, rows, columns, {k: v[0] for k, v in places.items() if len(v) == 1}, fixed)


def _in_order(values: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(map(spell, sorted(values, key=natural))))
