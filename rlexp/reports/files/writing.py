"""Writes a report: every table as CSV and LaTeX, every figure as PNG and PDF, and one page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rlexp.core.errors import InputError
from rlexp.core.text import slug
from rlexp.experiment.folder import RunFolder
from rlexp.reports.contents import Part, compile_parts
from rlexp.reports.figures.chart import FORMATS, Chart
from rlexp.reports.files import latex
from rlexp.reports.files.folder import ReportFolder, tidy_csv
from rlexp.reports.files.page import render_page
from rlexp.reports.reading.groups import split
from rlexp.reports.reading.labels import listed
from rlexp.reports.reading.study import Study, load_studies
from rlexp.reports.tables.table import Datum, Style, Table

_SUMMARY = "summary"


@dataclass
class Report:
    parts: dict[Study, list[Part]]
    notes: list[str]  # what was left out, and why

    def all_parts(self) -> Iterator[Part]:
        return (part for parts in self.parts.values() for part in parts)

    @property
    def tables(self) -> list[Table]:
        return [table for part in self.all_parts() for table in part.tables]


def compile_report(folders: Iterable[RunFolder], style: Style) -> Report:
    studies, unread = load_studies(folders)
    parts_of = {study: compile_parts(study, style) for study in studies}
    report = Report(parts_of, [*unread.values(), *(n for study in studies for n in study.notes)])
    for table in report.tables:
        if unread and table.name == _SUMMARY:
            names = ["/".join(path.parts[-2:]) for path in unread]
            table.notes.append(f"Missing, or cannot be read: {listed(names)}.")
    for study, parts in report.parts.items():
        _name_files(parts, study.task if len(studies) > 1 else "")
    return report


def write_report(report: Report, path: Path, *, with_figures: bool = True) -> None:
    data: dict[str, list[Datum]] = {}
    by_name = split(report.tables, lambda table: table.name) or {_SUMMARY: []}
    with ReportFolder(path) as folder:
        for name, tables in by_name.items():
            folder.write(f"{name}.tex", latex.fragment(tables))
            data[name] = [datum for table in tables for datum in table.data]
        for part in report.all_parts():
            data |= part.data
            wanted, part.charts = part.charts if with_figures else [], []
            for chart in wanted:
                try:
                    _write_chart(chart, folder)
                    part.charts.append(chart)
                except InputError as error:
                    report.notes.append(f"Left out: {error}")
        for name, rows in data.items():
            folder.write(f"{name}.csv", tidy_csv(rows))
        folder.write("tables.tex", latex.document(report.tables))
        folder.write("index.html", render_page(report.parts, report.notes, path))


def _write_chart(chart: Chart, folder: ReportFolder) -> None:
    digest = chart.digest()
    if not folder.keep([f"{chart.name}.{suffix}" for suffix in FORMATS], digest):
        for suffix, content in chart.render().items():
            folder.write(f"{chart.name}.{suffix}", content, digest)


def _name_files(parts: list[Part], task: str) -> None:
    """Names that LaTeX and shells take as they are. All tasks share the summary's files."""

    def unique(name: str, uses: Counter[str]) -> str:
        plain = slug(f"{task} {name}".replace(".", " ").replace("+", " "), 100)
        uses[plain.lower()] += 1
        return plain + (f"-{uses[plain.lower()]}" if uses[plain.lower()] > 1 else "")

    tables: Counter[str] = Counter()
    charts: Counter[str] = Counter()
    for part in parts:
        for table in part.tables:
            table.name = table.name if table.name == _SUMMARY else unique(table.name, tables)
            table.title = f"{task}: {table.title}" if task else table.title
        for chart in part.charts:
            chart.name = unique(chart.name, charts)
        part.data = {unique(name, tables): rows for name, rows in part.data.items()}
