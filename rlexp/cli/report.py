"""`report`: tables, figures and one page, from a folder of runs."""

from pathlib import Path

from rlexp.cli.views.terminal import print_table
from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError
from rlexp.core.settings import Settings
from rlexp.core.text import listed
from rlexp.experiment.folder import RunFolder, find_runs
from rlexp.reports.data.study import Study
from rlexp.reports.files.report_folder import check_report_folder
from rlexp.reports.report import Report
from rlexp.reports.statistics import Statistic, StatisticName
from rlexp.reports.tables.table import Table

USAGE = """\
python -m rlexp report DIR [options]

Writes DIR/report/: tables as CSV and LaTeX, figures as PDF and PNG, and index.html with them all.
"""
_MAX_PRINTED_ROWS = 100
_MAX_PRINTED_RANKS = 10
_MAX_PRINTED_NOTES = 20


class Options(Settings):
    statistic: StatisticName = "interval"
    """Statistic over seeds: mean and 95% interval, mean and standard deviation, or IQM."""
    figures: bool = True
    """Whether to draw the figures. Writing only the tables is quicker."""
    out: str | None = None
    """Folder to write the report to; by default DIR/report."""


def run(arguments: Arguments) -> None:
    words, options = arguments.words, arguments.options(Options, USAGE)
    if len(words) != 1:
        raise InputError("report takes one folder of runs: python -m rlexp report DIR")
    report = Report(find_runs(words[0]), Statistic(options.statistic))
    if not report.studies:
        _print_notes(report)
        raise InputError(f"{words[0]} holds no run that can be read.")
    path = Path(options.out or Path(words[0], "report")).expanduser()
    check_report_folder(path)
    report.write(path, with_figures=options.figures)
    _print(report, report.studies, path, with_evals=False)


def report_runs(
    runs: list[RunFolder], directory: Path, own: list[RunFolder], *, with_evals: bool = False
) -> None:
    """The report at the end of a sweep. The terminal shows the tasks of the sweep's `own` jobs."""
    paths = {folder.path for folder in own}
    report = Report([*runs, *own], Statistic(), paths)
    report.write(directory / "report")
    shown = [s for s in report.studies if any(r.folder.path in paths for r in s.version.records)]
    if others := [study.task for study in report.studies if shown and study not in shown]:
        report.extra_notes.append(f"The report also holds: {listed(others)}.")
    _print(report, shown or report.studies, directory / "report", with_evals=with_evals)


def _print(report: Report, studies: list[Study], path: Path, *, with_evals: bool) -> None:
    for study in studies:
        max_rows = {"Summary": _MAX_PRINTED_ROWS, "Grid search": _MAX_PRINTED_RANKS}
        if with_evals:
            max_rows |= dict.fromkeys(["Probes", "Evals"], _MAX_PRINTED_ROWS)
        if study.labels_are_cut and len(study.groups) <= _MAX_PRINTED_RANKS:
            max_rows["Settings"] = _MAX_PRINTED_ROWS
        for table in report.tables[study]:
            if table.section.title in max_rows:
                _print_table(table, max_rows[table.section.title])
    _print_notes(report)
    print(f"\nReport: {path / 'index.html'}")


def _print_table(table: Table, max_rows: int) -> None:
    has_suites = any(row.subheading for row in table.rows)
    rows, previous = [], None
    for row in table.rows[:max_rows]:
        cells = [f"{'*' * cell.bold}{cell.text} {row.remark(cell)}".strip() for cell in row.cells]
        lead = [row.subheading if row.subheading != previous else ""] * has_suites
        rows.append([*lead, *row.names, *[str(row.seeds)] * table.has_seeds, *cells])
        previous = row.subheading
    print(f"\n{table.title}")
    if rows:
        header = ["Suite"] * has_suites + table.header
        print_table(header, rows, text_columns=has_suites + len(table.name_headings))
    if len(table.rows) > max_rows:
        print(f"... and {len(table.rows) - max_rows:,} more rows in {table.name}.csv")
    print("", *(note.replace("Bold:", "*:") for note in table.footnotes), sep="\n")


def _print_notes(report: Report) -> None:
    for note in report.notes[:_MAX_PRINTED_NOTES]:
        print(note)
    if len(report.notes) > _MAX_PRINTED_NOTES:
        print(f"... and {len(report.notes) - _MAX_PRINTED_NOTES:,} more such notes.")
