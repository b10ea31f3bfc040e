"""Groups as points on a grid of factors: two-factor matrices, and their interactions."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rlexp.reports.data import labels
from rlexp.reports.data.groups import Group, group_by
from rlexp.reports.data.labels import Factors, format_value, short_keys
from rlexp.reports.data.study import Study
from rlexp.reports.tables.ablation import EXCLUDES_ZERO, contrast
from rlexp.reports.tables.notes import budgets, caveats, command_for
from rlexp.reports.tables.table import Cell, Row, Section, Table, csv_statistics, make_cells

MATRICES = Section(50, "Matrices")
_MAX_FACTOR_PAIRS = 6
_MAX_SLICES = 3
_MAX_LEVELS = 12


@dataclass
class Matrix:
    """The groups that differ in just two factors. Nothing is averaged over the other factors."""

    keys: tuple[str, str]  # of the rows, and of the columns
    rows: list[str]
    columns: list[str]
    groups: dict[tuple[str, ...], Group]  # by row and column
    fixed: str  # the levels of the other factors

    @property
    def is_crossed(self) -> bool:
        """Changes made one at a time fill only one row and one column."""
        sizes = len(self.rows), len(self.columns)
        is_filled = len(self.groups) >= max(sum(sizes), sizes[0] * sizes[1] / 2)
        return min(sizes) > 1 and max(sizes) <= _MAX_LEVELS and is_filled

    def within(self, title: str) -> str:
        return f"{title}, {self.fixed}" if self.fixed else title


def tables(study: Study) -> Iterator[Table]:
    pairs = find_matrices(study)
    # With many pairs of factors, a table of every metric for each pair would be too much to read.
    keys = list(study.metrics)[: 1 if len(pairs) > 3 else None]
    for slices in pairs:
        groups = [group for matrix in slices for group in matrix.groups.values()]
        shared_notes = [budgets(groups), *caveats(study, study.blocks, groups)]
        own = [_matrix_table(study, slices, key) for key in keys]
        for table in [*own, _interaction_table(study, slices)]:
            if table.data:
                table.notes += shared_notes
                yield table


def find_matrices(study: Study) -> list[list[Matrix]]:
    """For each crossed pair of factors, a matrix at each level of the others.

    If the others have many levels, only at the levels of the best group on validation.
    """
    groups = [g for g in study.groups if g.finished and g.code is study.code]
    levels = dict(zip(groups, _levels(groups), strict=True))
    ranks = {group: rank for rank, group in enumerate(study.ranked)}
    words = {g: {k: f"{k}={format_value(v)}" for k, v in own.items()} for g, own in levels.items()}
    keys = labels.all_keys(levels.values())
    if len(keys) > 2 and "agent" in keys:  # each agent gets its own matrices instead
        keys.remove("agent")
    found = []
    for pair in itertools.combinations(keys, 2):
        others = {g: " ".join(w for k, w in words[g].items() if k not in pair) for g in groups}
        slices = group_by([g for g in groups if set(pair) <= set(levels[g])], others.__getitem__)
        matrices = [_matrix(pair, own, levels, k) for k, own in slices.items() if len(own) >= 4]
        matrices = [matrix for matrix in matrices if matrix.is_crossed]
        if len(matrices) > _MAX_SLICES:
            matrices.sort(key=lambda m: min(ranks.get(g, len(ranks)) for g in m.groups.values()))
            del matrices[1:]
        if matrices:
            found.append(matrices)
        if len(found) == _MAX_FACTOR_PAIRS:
            break
    return found


def _matrix_table(study: Study, slices: list[Matrix], key: str) -> Table:
    """One metric over one pair of factors, on every suite."""
    metric, (row_key, column_key) = study.metrics[key], slices[0].keys
    columns = list(dict.fromkeys(column for matrix in slices for column in matrix.columns))
    name = f"matrix {row_key} {column_key} {key}"
    title = f"{metric.heading} by {row_key} and {column_key}"
    table = Table(MATRICES, name, title, [row_key], [f"{column_key}={each}" for each in columns])
    for block, matrix in itertools.product(study.blocks, slices):
        shown = {place: g for place, g in matrix.groups.items() if g in block.records}
        samples = {place: block.values(group, key) for place, group in shown.items()}
        mark_best = block.is_comparable(key, shown.values())
        cells = make_cells(samples, metric, study.statistic, mark_best)
        for row in matrix.rows if shown else ():
            across = [cells.get((row, column), Cell()) for column in columns]
            own = [shown[row, column] for column in columns if (row, column) in shown]
            commands = "\n".join(command_for(block.records[group]) for group in own)
            table.rows.append(Row([row], across, matrix.within(block.title), commands))
        table.data += [
            {"group": group.label, **block.columns, "metric": key}
            | {"row": f"{row_key}={place[0]}", "column": f"{column_key}={place[1]}"}
            | csv_statistics(samples[place], metric)
            for place, group in shown.items()
        ]
    table.notes = [study.statistic.legend]
    return table


def _interaction_table(study: Study, slices: list[Matrix]) -> Table:
    """Of 2 × 2 matrices: whether the two changes together do more than the sum of each alone."""
    first, second = slices[0].keys
    name, title = f"interaction {first} {second}", f"Interaction of {first} and {second}"
    table = Table(MATRICES, name, title, ["Suite"], study.headings, bold_means=EXCLUDES_ZERO)
    for matrix, block in itertools.product(slices, study.blocks):
        corners = [matrix.groups.get(p) for p in itertools.product(matrix.rows, matrix.columns)]
        scored = [group for group in corners if group in block.records]
        if len(scored) == len(corners) == 4:
            neither, only_second, only_first, both = scored
            effects = contrast(study, block, [both, neither], [only_first, only_second])
            cells = [effects[k].cell() if k in effects else Cell() for k in study.metrics]
            table.rows.append(Row([block.title], cells, matrix.fixed))
            place = {"factors": f"{first} x {second}", "fixed": matrix.fixed, **block.columns}
            table.data += [place | {"metric": k} | e.csv_statistics() for k, e in effects.items()]
    table.notes = [
        "The effect of both changes together, less the effects of each alone, ± its 95% Welch "
        "interval. Zero means that they simply add up."
    ]
    return table


def _levels(groups: Sequence[Group]) -> list[Factors]:
    """Factors as a grid sees them: without variants' names, and each augmentation by itself."""
    factors = labels.find_factors([labels.Config(g.choices, g.settings) for g in groups])
    names = sorted({name for group in groups for name in group.augmentations})
    switched = [name for name in names if any(name not in g.augmentations for g in groups)]
    for group, own in zip(groups, factors, strict=True):
        own.pop("aug", None)
        own |= {f"aug.{n}": "on" if n in group.augmentations else "off" for n in switched}
    # Keys that always change together are one factor, named after the first.
    first_keys: dict[tuple[int, ...], str] = {}
    for key in labels.all_keys(factors):
        column = [repr(own.get(key)) for own in factors]
        first_keys.setdefault(tuple(map(column.index, column)), key)
    short = short_keys(first_keys.values())
    return [{short[key]: own[key] for key in short if key in own} for own in factors]


def _matrix(
    pair: tuple[str, str], groups: list[Group], levels: dict[Group, Factors], fixed: str
) -> Matrix:
    rows, columns = (_in_order(levels[group][key] for group in groups) for key in pair)
    places = group_by(groups, lambda g: tuple(format_value(levels[g][key]) for key in pair))
    return Matrix(pair, rows, columns, {k: v[0] for k, v in places.items() if len(v) == 1}, fixed)


def _in_order(values: Iterable[Any]) -> list[str]:
    return list(dict.fromkeys(map(format_value, sorted(values, key=labels.natural_key))))
