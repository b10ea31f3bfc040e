"""What the terminal shows while jobs run, and of a run's results."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Self

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table

from rlexp.core.text import listed
from rlexp.experiment.jobs import Job
from rlexp.experiment.launcher import JobResult
from rlexp.experiment.progress import Progress
from rlexp.experiment.summary import Summary

_PLAIN_LINE_EVERY_S = 5.0


def _make_console() -> Console:
    # Notebooks and CI set FORCE_COLOR, but cannot show a live bar.
    forced = None if sys.stdout.isatty() else False
    console = Console(markup=False, highlight=False, emoji=False, force_terminal=forced)
    if not console.is_terminal:
        console.width = 400
    return console


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        is_text = index < text_columns
        table.add_column(title, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    _make_console().print(table)


def print_results(summary: Summary, suites: Iterable[str]) -> None:
    """One run's means, a row for each of `suites`."""
    metrics, rows, notes = summary.table_metrics, [], []
    for name in suites:
        details = summary.suite_details[name]
        lines = [(name, f"{details.cases} x {details.episodes}", summary.suites[name])]
        lines += [(f"  {case}", f"{details.episodes}", m) for case, m in details.case_means.items()]
        for title, count, means in lines:
            cells = [format_mean(means.get(key), metric.percent) for key, metric in metrics.items()]
            rows.append([title, count, *cells])
        if details.trained_on:
            notes.append(f"{name}: training also used {listed(details.trained_on)}.")
    print()
    print_table(["Suite", "Episodes", *(metric.label for metric in metrics.values())], rows, 1)
    if summary.agent_note:
        notes.append(f"This agent {summary.agent_note}.")
    print("", *notes, sep="\n")


def format_mean(value: float | None, percent: bool) -> str:
    if value is None:
        return "-"
    return f"{value:.1%}" if percent else f"{value:.2f}"


class Display:
    """A live bar for each running job on a terminal, and plain lines elsewhere."""

    def __init__(self, total_jobs: int, *, itemised: bool = False) -> None:
        self.console, self.total_jobs, self.itemised = _make_console(), total_jobs, itemised
        self.status_counts: Counter[str] = Counter()
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=12),
            bars.TaskProgressColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[score]}", markup=False),
            console=self.console,
            transient=True,
            refresh_per_second=4,
            disable=not self.console.is_terminal,
        )
        self._all = self._bars.add_task("all jobs", total=total_jobs, score="", visible=itemised)
        self._tasks: dict[Job, bars.TaskID] = {}
        self._first: dict[Job, tuple[float, int]] = {}
        self._printed_at: dict[Job, float] = {}

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.console.is_terminal:
            self._bars.stop()

    def started(self, job: Job) -> None:
        title, room = job.title, max(24, self.console.width - 58)
        if len(title) > room:
            title = f"{title[: room - 9]}…{title[-8:]}"
        self._tasks[job] = self._bars.add_task(title, total=None, score="starting")

    def progressed(self, job: Job, progress: Progress) -> bool:
        """Returns whether to stop the job, which only a search does."""
        label = job.config.env.score_label
        score = "" if progress.score is None else f"{label} {progress.score:.4g}"
        steps, total, now = progress.steps, progress.total_steps, time.monotonic()
        if job not in self._first:
            self._first[job], self._printed_at[job] = (now, steps), now
            self._bars.reset(self._tasks[job], total=total, completed=steps, score=score)
        self._bars.update(self._tasks[job], completed=steps, score=score)
        began, first_steps = self._first[job]
        is_due = now - self._printed_at[job] > _PLAIN_LINE_EVERY_S and steps > first_steps
        if is_due and not self.console.is_terminal:
            self._printed_at[job] = now
            steps_per_s = (steps - first_steps) / (now - began)
            left = timedelta(seconds=round(max(0, total - steps) / steps_per_s))
            self.say(f"{job.title}: {steps:,} of {total:,} steps, {left} left. {score}")
        return False

    def ended(self, job: Job, result: JobResult) -> None:
        self.status_counts[result.status] += 1
        if job in self._tasks:
            self._bars.remove_task(self._tasks.pop(job))
        self._bars.advance(self._all)
        if self.itemised:
            count = f"{self.status_counts.total()}/{self.total_jobs}"
            self.say(f"[{count}] {job.title}: {result.status}")
            if result.message:
                self.say(f"  {result.message.splitlines()[-1]}")
                self.say(f"  See {job.folder.path / 'log.txt'}")

    def say(self, line: str) -> None:
        self.console.print(line, soft_wrap=True)
