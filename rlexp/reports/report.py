"""A report: every table as CSV and LaTeX, every figure as PNG and PDF, and one page."""

import base64
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from rlexp.core.csv_writer import csv_text
from rlexp.core.text import listed, slug
from rlexp.experiment.folder import RunFolder
from rlexp.reports.data.groups import group_by
from rlexp.reports.data.series import curve_rows
from rlexp.reports.data.study import Study, load_studies
from rlexp.reports.files import latex
from rlexp.reports.files.report_folder import ReportFolder, report_lock
from rlexp.reports.statistics import Statistic
from rlexp.reports.tables import ablation, matrices, ranking, scores
from rlexp.reports.tables.table import Section, Table

_TABLE_MODULES = (scores, ablation, ranking, matrices)
_SHARED_BY_TASKS = ("summary", "settings")  # the tables of all tasks go in one file
_LIBRARIES = ("python", "rlexp", "torch", "stable-baselines3", "gymnasium", "numba", "numpy")


class Image(NamedTuple):
    section: Section
    name: str
    caption: str
    files: dict[str, bytes]  # by suffix


class Report:
    def __init__(
        self, runs: Sequence[RunFolder], statistic: Statistic, up_to_date: Collection[Path] = ()
    ) -> None:
        self.studies, self._unread = load_studies(runs, statistic, up_to_date)
        self.tables = {study: self._tables(study) for study in self.studies}
        self.extra_notes: list[str] = []

    @property
    def notes(self) -> list[str]:
        """What was left out, and why."""
        of_studies = (note for study in self.studies for note in study.notes)
        return [*self._unread.values(), *of_studies, *self.extra_notes]

    def write(self, path: Path, *, with_figures: bool = True) -> None:
        """Without figures, those of the earlier report stay."""
        files = dict(self._table_files())
        images = {s: list(self._draw(s)) if with_figures else [] for s in self.studies}
        with report_lock(path):
            folder = ReportFolder(path)
            if kept := [] if with_figures else folder.figures():
                self.extra_notes.append(
                    f"Kept from an earlier report, and possibly out of date: {listed(kept)}. "
                    "Leave out figures=false to draw them again."
                )
            files["index.html"] = self._page(path, images, kept)
            contents = {name: text.encode(errors="replace") for name, text in files.items()}
            for image in (image for own in images.values() for image in own):
                contents |= {f"{image.name}.{suffix}": file for suffix, file in image.files.items()}
            folder.replace_report(contents, kept)

    def _tables(self, study: Study) -> list[Table]:
        tables = [table for module in _TABLE_MODULES for table in module.tables(study)]
        uses: Counter[str] = Counter()
        for table in tables:
            table.title = f"{study.task}: {table.title}"
            table.data = [{"task": study.task} | row for row in table.data]
            if table.name not in _SHARED_BY_TASKS:
                table.name = self._file_name(study, table.name, uses)
            if table.name == "summary" and self._unread:
                names = ["/".join(path.parts[-2:]) for path in self._unread]
                table.notes.append(f"Missing, or cannot be read: {listed(names)}.")
        return sorted(tables, key=lambda table: table.section)

    def _table_files(self) -> Iterator[tuple[str, str]]:
        every = [table for own in self.tables.values() for table in own]
        yield "tables.tex", latex.document(every)
        for name, tables in (group_by(every, lambda table: table.name) or {"summary": []}).items():
            yield f"{name}.tex", latex.fragment(tables)
            yield f"{name}.csv", csv_text([row for table in tables for row in table.data])
        for study in self.studies:
            if rows := curve_rows(study.task, study.curves):
                yield f"{self._file_name(study, 'curves', Counter())}.csv", csv_text(rows)

    def _draw(self, study: Study) -> Iterator[Image]:
        from rlexp.reports.charts import draw_charts  # Matplotlib is slow to import

        uses: Counter[str] = Counter()
        for chart, files in draw_charts(study):
            name = self._file_name(study, chart.name, uses)
            yield Image(chart.section, name, f"{study.task}: {chart.caption}", files)

    def _page(self, folder: Path, images: dict[Study, list[Image]], kept: list[str]) -> str:
        """One HTML page, which needs no other file and runs no script."""
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent / "files"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
        return templates.get_template("page.html").render(
            title=folder.resolve().parent.name,
            tables=self.tables,
            images=images,
            notes=self.notes,
            earlier=[folder / name for name in kept if name.endswith(".png")],
            provenance=_provenance,
        )

    def _file_name(self, study: Study, name: str, uses: Counter[str]) -> str:
        """Unique, and needs no escaping in LaTeX or a shell."""
        if sum(each.is_first for each in self.studies) > 1:
            name = f"{study.task} {name}"
        elif not study.is_first:
            name = f"version {study.version.name} {name}"
        plain = slug(name.replace(".", " ").replace("+", " "), 100)
        uses[plain.lower()] += 1
        return plain + (f"-{uses[plain.lower()]}" if uses[plain.lower()] > 1 else "")


def _provenance(study: Study) -> list[str]:
    """What the results cost, and on what they were made."""
    runs = [run.summary for group in study.groups for run in group.finished]
    evals = [record.summary for group in study.groups for record in group.evals]
    cpu_minutes = sum(run.cpu_seconds for run in runs) / 60
    lines = [
        f"Groups: {len(study.groups):,}. Finished runs: {len(runs):,}, which took "
        f"{cpu_minutes:,.1f} CPU-minutes. Evals: {len(evals):,}."
    ]
    for each in runs or evals:
        parts = [each.hardware.get("processor"), each.hardware.get("gpu")]
        parts += [f"{name} {each.versions[name]}" for name in _LIBRARIES if name in each.versions]
        parts += [f"git commit {each.git_commit}"] * bool(each.git_commit)
        lines.append(", ".join(str(part) for part in parts if part))
    return list(dict.fromkeys(lines))
