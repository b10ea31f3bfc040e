"""`report`: tables, figures and one page, from a folder of runs."""

from pathlib import Path

from rlexp.cli.display import print_table
from rlexp.experiment.folder import RunFolder
from rlexp.reports.build import write_report
from rlexp.reports.records import find_folders
from rlexp.reports.table import Style


def run(arguments: list[str]) -> None:
    report_runs(find_folders(arguments[0]), Path(arguments[0]))


def report_runs(
    runs: list[RunFolder], directory: Path, evals: list[RunFolder] | None = None
) -> None:
    for table in write_report([*runs, *(evals or [])], directory / "report", Style()):
        rows = [
            [r.section, *r.names, str(r.seeds), *(f"{c.text} {r.remark(c)}" for c in r.cells)]
            for r in table.rows
        ]
        print_table(["Suite", *table.header], rows, 2)
        print(*table.footnotes, sep="\n")
    print(f"Report: {directory / 'report'}")
