"""`report`: tables, figures and one page, from a folder of runs."""

import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from rlexp.cli.views.terminal import print_table
from rlexp.config.overrides import format_value
from rlexp.core.commands import Arguments
from rlexp.core.errors import InputError
from rlexp.core.settings import Settings, absolute
from rlexp.core.text import listed
from rlexp.experiment.folder import RunFolder, find_runs
from rlexp.reports.data.benchmark import Benchmark
from rlexp.reports.data.loading import load_studies
from rlexp.reports.data.records import common_folder
from rlexp.reports.files.report_folder import check_report_folder
from rlexp.reports.files.view_choice import ViewChoice, choose_view
from rlexp.reports.files.view_file import read_view
from rlexp.reports.report import Report, Subject
from rlexp.reports.tables.table import Table
from rlexp.reports.view import StatisticName, View

USAGE = """\
python -m rlexp report DIR... [options]

Writes DIR/report/: tables as CSV and LaTeX, figures as PDF and PNG, and index.html with them all.
Several folders give one report, in the first.
"""
_MAX_PRINTED_ROWS = 100
_MAX_PRINTED_RANKS = 10
_MAX_PRINTED_NOTES = 20
_COLUMN_GAP = 3


class Options(Settings):
    view: str | None = None
    """A YAML file that says what to show, and how. Each report writes one, ready to edit."""
    scores: str | None = None
    """A CSV file of task,low,high: the scores that are normalised to 0 and 1 across tasks."""
    statistic: StatisticName = "interval"
    """Statistic over seeds: mean and 95% interval, mean and standard deviation, or IQM."""
    figures: bool = True
    """Whether to draw the figures. Writing only the tables is quicker."""
    out: str | None = None
    """Folder to write the report to; by default DIR/report."""


def run(arguments: Arguments) -> None:
    words, options = arguments.words, arguments.options(Options, USAGE)
    if not words:
        raise InputError("report takes one folder of runs, or more: python -m rlexp report DIR")
    runs = [folder for word in words for folder in find_runs(word)]
    path = Path(options.out or Path(words[0], "report")).expanduser()
    check_report_folder(path)
    typed = None if options.view is None else read_view(Path(options.view).expanduser())
    choice = choose_view(path, typed)
    changes = {} if options.scores is None else {"scores": absolute(options.scores)}
    changes |= options.model_dump(include=options.model_fields_set & {"statistic"})
    studies, unread = load_studies(runs)
    if not studies:
        _print_notes(list(unread.values()))
        raise InputError(f"{listed(words)} holds no run that can be read.")
    report = Report(studies, unread, choice._replace(view=choice.view.model_copy(update=changes)))
    report.write(path, with_figures=options.figures)
    given = [f"{k}={format_value(v)}" for k, v in options.model_dump(exclude_unset=True).items()]
    _print(report, list(report.studies), path, [*words, *given], with_evals=False)


def report_runs(
    runs: list[RunFolder], directory: Path, own: list[RunFolder], *, with_evals: bool = False,
    choice: ViewChoice | None = None,
) -> None:  # fmt: skip
    """The report at the end of a sweep. The terminal shows the tasks of the sweep's `own` jobs."""
    paths, path = {folder.path for folder in own}, directory / "report"
    choice = choice or choose_view(path)
    try:
        report = Report(*load_studies([*runs, *own], paths), choice._replace(is_strict=False))
    except InputError as error:  # a view must not cost a sweep its report
        plain = choice._replace(view=View(), note=f"This report has the default view. {error}")
        report = Report(*load_studies([*runs, *own], paths), plain)
    report.write(path)
    shown = [s for s in report.studies if any(r.folder.path in paths for r in s.version.records)]
    if others := [study.task for study in report.studies if shown and study not in shown]:
        report.extra_notes.append(f"The report also holds: {listed(others)}.")
    every = [run for study in report.studies for group in study.groups for run in group.runs]
    folder, here = common_folder(every) if every else directory, Path.cwd()
    again = [str(folder.relative_to(here) if folder.is_relative_to(here) else folder)]
    _print(report, list(shown or report.studies), path, again, with_evals=with_evals)


def _print(
    report: Report, subjects: list[Subject], path: Path, again: list[str], *, with_evals: bool
) -> None:
    """It ends with the answer. `again` are the arguments that make this report again."""
    for subject in [*subjects, *filter(None, [report.benchmark])]:
        max_rows = {"Summary": _MAX_PRINTED_ROWS, "Grid search": _MAX_PRINTED_RANKS}
        if with_evals:
            max_rows |= dict.fromkeys(["Probes", "Evals"], _MAX_PRINTED_ROWS)
        if isinstance(subject, Benchmark):
            _print_table(report.tables[subject][0], _MAX_PRINTED_ROWS)
        elif subject.labels_are_cut and len(subject.groups) <= _MAX_PRINTED_RANKS:
            max_rows["Settings"] = _MAX_PRINTED_ROWS
        for table in report.tables[subject]:
            if table.section.title in max_rows:
                _print_table(table, max_rows[table.section.title])
        if report.leads(subject):
            _print_answer(report, subject, again)
    _print_notes(report.notes)
    print(f"\nReport: {path / 'index.html'}")


def _print_answer(report: Report, subject: Subject, again: list[str]) -> None:
    if answer := report.answer(subject):
        print("", *answer, sep="\n")
    verdict = report.verdicts[subject]
    if verdict and verdict.open_comparisons and (command := verdict.open_comparisons[0].command):
        lines = [*command.splitlines(), f"python -m rlexp report {shlex.join(again)}"]
        print("To run those seeds, and then the report again:", *lines, sep="\n  ")


def _print_table(table: Table, max_rows: int) -> None:
    shown = replace(table, rows=table.rows[:max_rows])
    widths = [_COLUMN_GAP + max(map(len, column)) for column in zip(*_lines(shown), strict=True)]
    names = len(widths) - len(table.headings)
    screen = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    print(f"\n{table.title}")
    room = max(screen - sum(widths[:names]), screen / 2)
    for index, part in enumerate(shown.split(widths[names:], room) if shown.rows else ()):
        header, *rows = _lines(part)
        print(end="\n" * bool(index))
        print_table(header, rows, text_columns=names - table.has_seeds)
    if len(table.rows) > max_rows:
        print(f"... and {len(table.rows) - max_rows:,} more rows in {table.name}.csv")
    print("", *(note.replace("Bold:", "*:") for note in table.footnotes), sep="\n")


def _lines(table: Table) -> list[list[str]]:
    """The header and the rows, with the subheadings as a column."""
    has_subheadings = any(row.subheading for row in table.rows)
    lines, previous = [[table.subheadings_are] * has_subheadings + table.header], None
    for row in table.rows:
        cells = [f"{'*' * cell.bold}{cell.text} {row.remark(cell)}".strip() for cell in row.cells]
        lead = [row.subheading if row.subheading != previous else ""] * has_subheadings
        lines.append([*lead, *row.names, *[str(row.seeds)] * table.has_seeds, *cells])
        previous = row.subheading
    return lines


def _print_notes(notes: list[str]) -> None:
    for note in notes[:_MAX_PRINTED_NOTES]:
        print(note)
    if len(notes) > _MAX_PRINTED_NOTES:
        print(f"... and {len(notes) - _MAX_PRINTED_NOTES:,} more such notes.")
