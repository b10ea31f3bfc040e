"""Writes a report."""

from collections.abc import Iterable
from pathlib import Path

from rlexp.experiment.folder import RunFolder
from rlexp.reports import latex
from rlexp.reports.output import ReportFolder, tidy_csv
from rlexp.reports.scores import score_table
from rlexp.reports.study import load_studies
from rlexp.reports.table import Style, Table


def write_report(folders: Iterable[RunFolder], path: Path, style: Style) -> list[Table]:
    studies, unread = load_studies(folders)
    tables = [score_table("summary", s.task, s, s.blocks, style) for s in studies]
    with ReportFolder(path) as folder:
        folder.write("summary.csv", tidy_csv([d for table in tables for d in table.data]))
        folder.write("summary.tex", latex.fragment(tables))
    return tables
