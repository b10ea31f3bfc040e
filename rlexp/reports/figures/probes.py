"""Probe curves: the results of trained agents at each level of a setting that evals varied."""

from collections.abc import Iterator, Sequence

from rlexp.reports import plot_style
from rlexp.reports.charts import Chart, conditions, selection
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.groups import Group
from rlexp.reports.data.series import Series, aggregate
from rlexp.reports.data.study import MAX_PLOTTED_GROUPS, MAX_PLOTTED_SUITES, Study
from rlexp.reports.plot_style import Panel
from rlexp.reports.tables.scores import PROBES

_MAX_PROBES = 10


def charts(study: Study) -> Iterator[Chart]:
    for key, curves in list(study.probes.items())[: _MAX_PROBES if study.metrics else 0]:
        blocks = [block for levels in curves.values() for block in levels]
        present = {group for block in blocks for group in block.records}
        groups, panels = study.top_groups(MAX_PLOTTED_GROUPS, present), []
        for title, levels in list(curves.items())[:MAX_PLOTTED_SUITES]:
            for name, metric in study.main_metrics.items():
                series = {g.label: _curve(study, key, levels, g, name) for g in groups}
                panels.append(Panel(series, metric.heading, key, title))
        palette = plot_style.palette(groups)
        figure = plot_style.draw_lines(panels, palette, len(study.main_metrics), markers=True)
        caption = (
            f"Trained agents at each level of {key}. {study.statistic.legend} "
            f"Dotted: fewer seeds have a value.{selection(len(groups), len(present))} "
            f"{conditions(blocks, groups)}"
        )
        yield Chart(PROBES, f"probe {key}", caption, figure)


def _curve(study: Study, key: str, levels: Sequence[Block], group: Group, metric: str) -> Series:
    own = [block for block in levels if group in block.records]
    x, samples = [b.overrides[key] for b in own], [b.values(group, metric) for b in own]
    return aggregate(x, samples, study.metrics[metric], study.statistic)
