"""The groups of a grid search, ranked on validation."""

import itertools
from collections.abc import Iterator

from rlexp.core.task import Metric
from rlexp.reports.data.groups import group_by
from rlexp.reports.data.labels import all_keys, format_value, short_keys
from rlexp.reports.data.records import canonical
from rlexp.reports.data.study import Study
from rlexp.reports.statistics import MetricFormat, Sample
from rlexp.reports.tables.notes import GROUP_HEADINGS, caveats, command_for, names_of
from rlexp.reports.tables.table import NO_VALUE, Row, Section, Table, csv_statistics, make_cells

GRID_SEARCH = Section(40, "Grid search")


def tables(study: Study) -> Iterator[Table]:
    """Test results stand beside the validation score, and play no part in the order."""
    if not study.is_search:
        return
    statistic, is_fair = study.statistic, study.scores_are_comparable
    ranks = {g: g.rank_key(statistic.estimate(g.validation_scores).value) for g in study.ranked}
    scores = {
        group: Sample(group.validation_scores, success, has_missing_seeds=unfinished < 0)
        for group, (unfinished, success, _) in ranks.items()
    }
    # Returns under different reward weights cannot be compared, so each reward has its own ranking.
    pools = group_by(
        (group for group in study.groups if group in ranks),
        lambda group: "" if is_fair else canonical(group.newest.reward_settings),
    )
    ordered = (sorted(pool, key=ranks.__getitem__, reverse=True) for pool in pools.values())
    pool_of = {group: pool for pool in ordered for group in pool}
    keys = short_keys(all_keys(group.factors for group in pool_of))
    columns = {study.score.heading: make_cells(scores, study.score, statistic, is_fair)}
    if counts_success := len({sample.success for sample in scores.values()}) > 1:
        success = MetricFormat.of(Metric("Validation: Success", percent=True))
        successes = {group: Sample(group.validation_successes) for group in pool_of}
        columns = {success.heading: make_cells(successes, success, statistic)} | columns
    widest = sorted(study.blocks, key=lambda block: -len(block.records))[:1]
    for block, (key, metric) in itertools.product(widest, list(study.metrics.items())[:2]):
        tested = {group: block.values(group, key) for group in pool_of}
        columns[f"{block.title}: {metric.heading}"] = make_cells(tested, metric, statistic, False)

    has_versions = len({group.code for group in pool_of}) > 1
    headings = ["Rank", *keys.values(), *["Code"] * has_versions, *GROUP_HEADINGS[1:]]
    table = Table(GRID_SEARCH, "ranking", "Ranked on validation", headings, list(columns))
    for group, pool in pool_of.items():
        ahead = sum(ranks[other] > ranks[group] for other in pool)  # ties share a rank
        rank = 1 + ahead if len(pool) > 1 else None
        names = [format_value(group.factors.get(key, "")) for key in keys]
        names += [*[group.code.name] * has_versions, names_of(group)[1]]
        cells = [column[group] for column in columns.values()]
        command = command_for(group.finished)
        table.rows.append(Row([str(rank or NO_VALUE), *names], cells, command=command))
        table.data.append(
            {"rank": rank, "group": group.label, "metric": "validation/score"}
            | csv_statistics(group.validation_scores, study.score)
            | {key: group.factors.get(key) for key in keys}
        )
    table.notes = [
        f"{statistic.legend} Selection biases the winner's validation score upwards.",
        *caveats(study, widest, study.groups),
    ]
    if counts_success:
        table.notes.append("Success ranks before the return, which failing early may raise.")
    if not is_fair:
        table.notes.append("The score is a return, so only groups with one reward are ranked.")
    yield table
