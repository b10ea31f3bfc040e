"""A folder of runs as pandas frames, for analyses of your own."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rlexp.core.errors import InputError
from rlexp.experiment.folder import find_runs
from rlexp.reports.data.blocks import Block
from rlexp.reports.data.frames import read_episodes, read_progress
from rlexp.reports.data.loading import load_studies
from rlexp.reports.data.records import Record
from rlexp.reports.data.shared_names import share_names
from rlexp.reports.tables.notes import version_notes

_NAMES = ["task", "group", "hash", "seed"]


class Results(NamedTuple):
    """Every frame starts with `task`, `group`, `hash` and `seed`, which together name a run."""

    runs: pd.DataFrame
    """A row for each run, finished or not: its status, cost, folder and dotted config keys."""
    summary: pd.DataFrame
    """A row for each finished run and suite, with the mean of each metric."""
    episodes: pd.DataFrame
    """The episodes.csv of each finished run."""
    curves: pd.DataFrame
    """The progress.csv of each finished run."""
    evals: pd.DataFrame
    """Like `summary`, for evals, with a column for each key that they overrode."""


def load_results(directory: str | Path) -> Results:
    """Holds the runs that a report would, under the same labels. Warns of what it leaves out."""
    studies, unread = load_studies(find_runs(directory))
    share_names(studies)
    notes = [*unread.values(), *(note for study in studies for note in study.notes)]
    notes += [f"{study.task}: {note}" for study in studies for note in version_notes(study)]
    keys = {
        record: (study.task, group.label, group.hash, record.summary.seed)
        for study in studies
        for group in study.groups
        for record in (*group.runs, *group.copies, *group.evals)
    }
    names = {record: dict(zip(_NAMES, key, strict=True)) for record, key in keys.items()}
    runs = [record for record in names if not record.summary.is_eval]
    finished = [run for run in runs if run.is_finished]

    def scores(blocks: Iterable[Block]) -> pd.DataFrame:
        return pd.DataFrame(
            names[record] | block.columns | block.overrides | record.summary.suites[block.suite]
            for block in blocks
            for records in block.records.values()
            for record in records
        )

    def stacked(read: Callable[[Record], pd.DataFrame]) -> pd.DataFrame:
        frames = {}
        for run in finished:
            try:
                frames[keys[run]] = read(run)
            except InputError as error:
                notes.append(f"Left out of one frame: {error}")
        if not frames:
            return pd.DataFrame(columns=_NAMES)
        return pd.concat(frames, names=_NAMES).reset_index(_NAMES).reset_index(drop=True)

    results = Results(
        runs=pd.DataFrame(names[run] | _facts(run) | run.settings for run in runs),
        summary=scores(block for study in studies for block in study.blocks),
        episodes=stacked(read_episodes),
        curves=stacked(read_progress),
        evals=scores(block for study in studies for block in study.eval_blocks),
    )
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return results


def _facts(run: Record) -> dict[str, Any]:
    names = ("created", "command", "steps", "wall_seconds", "cpu_seconds")
    facts = {"status": run.status} | {name: getattr(run.summary, name) for name in names}
    score = run.summary.validation.get("score")
    return facts | {"validation_score": score, "path": str(run.folder.path)}
