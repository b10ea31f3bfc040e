"""Writes a report: every table as CSV and LaTeX, every figure as PNG and PDF, and one page."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rlexp.core.errors import InputError
from rlexp.core.text import listed, slug, spreadsheet_safe
from rlexp.experiment.folder import RunFolder
from rlexp.reports.contents import Part, compile_parts
from rlexp.reports.figures.chart import FORMATS, Chart
from rlexp.reports.files import latex
from rlexp.reports.files.folder import ReportFolder, one_at_a_time
from rlexp.reports.files.page import render_page
from rlexp.reports.reading.groups import split
from rlexp.reports.reading.study import Study, load_studies
from rlexp.reports.tables.table import Datum, Style, Table

_SUMMARY = "summary"
_SHARED = (_SUMMARY, "settings")


@dataclass
class Report:
    parts: dict[Study, list[Part]]
    notes: list[str]  # what was left out, and why

    def all_parts(self) -> Iterator[Part]:
        return (part for parts in self.parts.values() for part in parts)

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.all_parts() for table in part.tables]


def compile_report(
    folders: Iterable[RunFolder], style: Style, asked: Collection[Path] = ()
) -> Report:
    studies, unread = load_studies(folders, asked)
    parts_of = {study: compile_parts(study, style) for study in studies}
    report = Report(parts_of, [*unread.values(), *(n for study in studies for n in study.notes)])
    for table in report.tables:
        if unread and table.name == _SUMMARY:
            names = ["/".join(path.parts[-2:]) for path in unread]
            table.notes.append(f"Missing, or cannot be read: {listed(names)}.")
    has_many_tasks = sum(study.is_first for study in studies) > 1
    for study, parts in report.parts.items():
        version = "" if study.is_first else f"version {study.version.name}"
        _name_files(parts, study.task if has_many_tasks else version)
    return report


def write_report(report: Report, path: Path, *, with_figures: bool = True) -> None:
    """Without figures, the earlier ones stay, and the page shows those that still hold."""
    with one_at_a_time(path):
        _write(report, ReportFolder(path), with_figures)


def _write(report: Report, folder: ReportFolder, with_figures: bool) -> None:
    data: dict[str, list[Datum]] = {}
    for name, tables in (split(report.tables, lambda t: t.name) or {_SUMMARY: []}).items():
        folder.add(f"{name}.tex", latex.fragment(tables))
        data[name] = [datum for table in tables for datum in table.data]
    for part in report.all_parts():
        data |= part.data
        wanted, part.charts = part.charts, []
        for chart in wanted:
            try:
                part.charts += [chart] * _add_chart(chart, folder, may_draw=with_figures)
            except InputError as error:
                report.notes.append(f"Left out: {error}")
    if not with_figures and (earlier := folder.earlier_figures()):
        report.notes.append(
            f"Kept from an earlier report, and now out of date: {listed(earlier)}. Leave out "
            "figures=false to draw them again."
        )
    for name, rows in data.items():
        folder.add(f"{name}.csv", _tidy_csv(rows))
    folder.add("tables.tex", latex.document(report.tables))
    folder.add("index.html", render_page(report.parts, report.notes, folder))
    folder.write(keeps_figures=not with_figures)


def _add_chart(chart: Chart, folder: ReportFolder, *, may_draw: bool) -> bool:
    digest = chart.digest()
    if folder.keep([f"{chart.name}.{suffix}" for suffix in FORMATS], digest):
        return True
    for suffix, content in chart.render().items() if may_draw else ():
        folder.add(f"{chart.name}.{suffix}", content, digest)
    return may_draw


def _tidy_csv(data: Sequence[Datum]) -> str:
    text = io.StringIO()
    columns = list(dict.fromkeys(column for datum in data for column in datum))
    writer = csv.writer(text, lineterminator="\n")
    rows: list[list[Any]] = [[datum.get(column) for column in columns] for datum in data]
    for row in (columns, *rows):
        writer.writerow([spreadsheet_safe(v) if isinstance(v, str) else v for v in row])
    return text.getvalue()


def _name_files(parts: list[Part], prefix: str) -> None:
    """Names that LaTeX and shells take as they are. All tasks share the files of `_SHARED`."""

    def unique(name: str, uses: Counter[str]) -> str:
        plain = slug(f"{prefix} {name}".replace(".", " ").replace("+", " "), 100)
        uses[plain.lower()] += 1
        return plain + (f"-{uses[plain.lower()]}" if uses[plain.lower()] > 1 else "")

    tables: Counter[str] = Counter()
    charts: Counter[str] = Counter()
    for part in parts:
        for table in part.tables:
            table.name = table.name if table.name in _SHARED else unique(table.name, tables)
        for chart in part.charts:
            chart.name = unique(chart.name, charts)
        part.data = {unique(name, tables): rows for name, rows in part.data.items()}
