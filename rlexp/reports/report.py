"""A report: every table as CSV and LaTeX, every figure as PNG and PDF, and one page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlexp.core.csv_writer import csv_text
from rlexp.core.text import listed, slug
from rlexp.reports.data.benchmark import Benchmark, find_benchmark
from rlexp.reports.data.groups import group_by
from rlexp.reports.data.selection import select
from rlexp.reports.data.series import curve_rows
from rlexp.reports.data.shared_names import share_names
from rlexp.reports.data.study import Study
from rlexp.reports.files import latex
from rlexp.reports.files.page import Image, Part, render_page
from rlexp.reports.files.report_folder import VIEW, ReportFolder, report_lock
from rlexp.reports.files.view_choice import SWEEP_VIEW, ViewChoice
from rlexp.reports.files.view_file import view_text
from rlexp.reports.tables import ablation, across_tasks, matrices, ranking, scores
from rlexp.reports.tables.table import Table
from rlexp.reports.tables.verdicts import Verdict, verdict_across_tasks, verdict_on_task

Subject = Study | Benchmark

_TABLE_MODULES = (scores, ablation, ranking, matrices)
_SHARED_BY_TASKS = ("summary", "settings", "more_seeds")  # the tables of all tasks go in one file
_MAX_TASKS_DRAWN_APART = 4


class Report:
    def __init__(
        self, studies: Sequence[Study], unread: dict[Path, str], choice: ViewChoice
    ) -> None:
        self._unread, self._choice = unread, choice
        share_names(studies)
        self._selection = select(studies, choice.view, is_strict=choice.is_strict)
        self.studies = self._selection.studies
        self._task_count = sum(study.is_first for study in self.studies)
        self.benchmark = find_benchmark(self.studies, self._selection.view)
        self.verdicts: dict[Subject, Verdict | None] = {}
        self.tables: dict[Subject, list[Table]] = {}
        if benchmark := self.benchmark:
            self.verdicts[benchmark] = verdict_across_tasks(benchmark)
            self.tables[benchmark] = list(across_tasks.tables(benchmark))
            self.tables[benchmark] += self._more_seeds(benchmark, "all")
            for task in benchmark.tasks:
                task.study.is_in_grids = len(benchmark.tasks) > _MAX_TASKS_DRAWN_APART
        for study in self.studies:
            self.verdicts[study] = verdict_on_task(study)
            self.tables[study] = self._tables(study)
        self.extra_notes = [choice.note] if choice.note else []

    @property
    def notes(self) -> list[str]:
        """What was left out, and why."""
        own = (note for subject in self.tables for note in subject.notes)
        return [*self._unread.values(), *self._selection.notes, *own, *self.extra_notes]

    def leads(self, subject: Subject) -> bool:
        """Whether its answer is the report's. A verdict across tasks stands for each task's own."""
        return subject is self.benchmark or not (self.benchmark and self.verdicts[self.benchmark])

    def answer(self, subject: Subject) -> list[str]:
        """A few sentences on which group leads, and how surely."""
        sentences = list(verdict.sentences()) if (verdict := self.verdicts[subject]) else []
        if isinstance(subject, Benchmark):
            sentences += filter(None, [across_tasks.omissions(subject)])
            if not subject.has_scales:
                sentences.append("To aggregate a single group over tasks, give scores=FILE.")
            elif not subject.complete:
                sentences.append("No group has every task. Choose the shared tasks in a view.")
        return sentences

    def write(self, path: Path, *, with_figures: bool = True) -> None:
        """Without figures, those of the earlier report stay."""
        files = dict(self._table_files())
        images = {s: list(self._draw(s)) if with_figures else [] for s in self.tables}
        if not self._choice.keeps_file:
            files[VIEW] = view_text(self._selection.view, self._selection.hints)
        if self._choice.of_sweep is not None:
            files[SWEEP_VIEW] = view_text(self._choice.of_sweep, {})
        with report_lock(path):
            folder = ReportFolder(path)
            if kept := [] if with_figures else folder.figures():
                self.extra_notes.append(
                    f"Kept from an earlier report, and possibly out of date: {listed(kept)}. "
                    "Leave out figures=false to draw them again."
                )
            parts = [
                Part(s, self.answer(s), self.tables[s], images[s], self.leads(s))
                for s in self.tables
            ]
            earlier = [path / name for name in kept if name.endswith(".png")]
            files["index.html"] = render_page(
                path.resolve().parent.name, parts, lambda: self.notes, earlier, with_figures
            )
            contents = {name: text.encode(errors="replace") for name, text in files.items()}
            for image in (image for own in images.values() for image in own):
                contents |= {f"{image.name}.{suffix}": file for suffix, file in image.files.items()}
            folder.replace_report(contents, [*kept, SWEEP_VIEW])

    def _tables(self, study: Study) -> list[Table]:
        tables = [table for module in _TABLE_MODULES for table in module.tables(study)]
        uses: Counter[str] = Counter()
        for table in tables:
            table.data = [{"task": study.task} | row for row in table.data]
        for table in (tables := tables + self._more_seeds(study, study.task)):
            table.title = f"{study.title}: {table.title}"
            if table.name not in _SHARED_BY_TASKS:
                table.name = self._file_name(study, table.name, uses)
            if table.name == "summary" and self._unread:
                names = ["/".join(path.parts[-2:]) for path in self._unread]
                table.notes.append(f"Missing, or cannot be read: {listed(names)}.")
        return sorted(tables, key=lambda table: table.section)

    def _more_seeds(self, subject: Subject, task: str) -> list[Table]:
        if not (verdict := self.verdicts[subject]) or not verdict.open_comparisons:
            return []
        table = verdict.table()
        table.data = [{"task": task} | row for row in table.data]
        return [table]

    def _table_files(self) -> Iterator[tuple[str, str]]:
        every = [table for own in self.tables.values() for table in own]
        yield "tables.tex", latex.document(every)
        for name, tables in (group_by(every, lambda table: table.name) or {"summary": []}).items():
            yield f"{name}.tex", latex.fragment(tables)
            yield f"{name}.csv", csv_text([row for table in tables for row in table.data])
        for study in self.studies:
            if rows := curve_rows(study.task, study.logged_curves):
                yield f"{self._file_name(study, 'curves', Counter())}.csv", csv_text(rows)

    def _draw(self, subject: Subject) -> Iterator[Image]:
        from rlexp.reports.charts import draw_charts  # Matplotlib is slow to import

        uses: Counter[str] = Counter()
        for chart, files in draw_charts(subject):
            if isinstance(subject, Study):
                caption = f"{subject.title}: {chart.caption}"
            else:
                caption = f"{chart.caption} Tasks: {listed([t.label for t in subject.tasks], 12)}."
            yield Image(chart.section, self._file_name(subject, chart.name, uses), caption, files)

    def _file_name(self, subject: Subject, name: str, uses: Counter[str]) -> str:
        """Unique, and needs no escaping in LaTeX or a shell."""
        if isinstance(subject, Study) and self._task_count > 1:
            name = f"{subject.task} {name}"
        elif isinstance(subject, Study) and not subject.is_first:
            name = f"version {subject.version.name} {name}"
        plain = slug(name.replace(".", " ").replace("+", " "), 100)
        uses[plain.lower()] += 1
        return plain + (f"-{uses[plain.lower()]}" if uses[plain.lower()] > 1 else "")
