"""`report`: tables, figures and one page, from a folder of runs."""

from pathlib import Path

from rlexp.cli.views.terminal import print_table
from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError
from rlexp.core.settings import Settings
from rlexp.core.text import listed
from rlexp.experiment.folder import RunFolder, find_runs
from rlexp.reports.files.folder import check_report_folder
from rlexp.reports.files.writing import Report, compile_report, write_report
from rlexp.reports.reading.records import with_own_evals
from rlexp.reports.reading.study import Study
from rlexp.reports.tables.table import Statistic, Style, Table

USAGE = """\
python -m rlexp report DIR [options]

Writes DIR/report/: tables as CSV and LaTeX, figures as PDF and PNG, and index.html with them all.
"""
_MOST_PRINTED_ROWS = 100
_PRINTED_RANKS = 10
_MOST_PRINTED_NOTES = 20


class Options(Settings):
    statistic: Statistic = "interval"
    """Mean ± 95% interval, mean ± standard deviation, or interquartile mean ± 95% interval."""
    figures: bool = True
    """false writes only the tables, which is quicker."""
    out: str | None = None
    """Where to write; by default DIR/report."""


def run(arguments: Arguments) -> None:
    words, options = arguments.words, arguments.options(Options, USAGE)
    if len(words) != 1:
        raise InputError("report takes one folder of runs: python -m rlexp report DIR")
    report = compile_report(with_own_evals(find_runs(words[0])), Style(options.statistic))
    if not report.parts:
        _print_notes(report)
        raise InputError(f"{words[0]} holds no run that can be read.")
    path = Path(options.out or Path(words[0], "report")).expanduser()
    check_report_folder(path)
    write_report(report, path, with_figures=options.figures)
    _print(report, list(report.parts), path, with_evals=False)


def report_runs(
    runs: list[RunFolder], directory: Path, own: list[RunFolder], *, with_evals: bool = False
) -> None:
    """The report at the end of a sweep. The terminal shows the tasks of the sweep's `own` jobs."""
    asked = {folder.path for folder in own}
    report = compile_report(with_own_evals([*runs, *own]), Style(), asked)
    write_report(report, directory / "report")
    shown = [s for s in report.parts if any(r.folder.path in asked for r in s.version.records)]
    if others := [study.task for study in report.parts if shown and study not in shown]:
        report.notes.append(f"The report also holds: {listed(others)}.")
    _print(report, shown or list(report.parts), directory / "report", with_evals=with_evals)


def _print(report: Report, studies: list[Study], path: Path, *, with_evals: bool) -> None:
    for study in studies:
        printed = {"Summary": _MOST_PRINTED_ROWS, "Grid search": _PRINTED_RANKS}
        if with_evals:
            printed |= dict.fromkeys(["Probes", "Evals"], _MOST_PRINTED_ROWS)
        if study.labels_are_cut and len(study.groups) <= _PRINTED_RANKS:
            printed["Settings"] = _MOST_PRINTED_ROWS
        for part in report.parts[study]:
            for table in part.tables if part.title in printed else ():
                _print_table(table, printed[part.title])
    _print_notes(report)
    print(f"\nReport: {path / 'index.html'}")


def _print_table(table: Table, most_rows: int) -> None:
    has_sections = any(row.section for row in table.rows)
    rows, section = [], None
    for row in table.rows[:most_rows]:
        cells = [f"{'*' * cell.bold}{cell.text} {row.remark(cell)}".strip() for cell in row.cells]
        lead = [row.section if row.section != section else ""] * has_sections
        rows.append([*lead, *row.names, *[str(row.seeds)] * table.has_seeds, *cells])
        section = row.section
    print(f"\n{table.title}")
    if rows:
        header = ["Suite"] * has_sections + table.header
        print_table(header, rows, text_columns=has_sections + len(table.name_headings))
    if len(table.rows) > most_rows:
        print(f"... and {len(table.rows) - most_rows:,} more rows in {table.name}.csv")
    print("", *(note.replace("Bold:", "*:") for note in table.footnotes), sep="\n")


def _print_notes(report: Report) -> None:
    for note in report.notes[:_MOST_PRINTED_NOTES]:
        print(note)
    if len(report.notes) > _MOST_PRINTED_NOTES:
        print(f"... and {len(report.notes) - _MOST_PRINTED_NOTES:,} more such notes.")
