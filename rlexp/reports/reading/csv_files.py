"""A folder's CSV files as pandas frames, checked against its summary."""

from pathlib import Path
from typing import Any

import pandas as pd

from rlexp.core.errors import InputError
from rlexp.reports.reading.records import Record

_NAMES = ["suite", "case"]


def read_episodes(record: Record) -> pd.DataFrame:
    path = record.folder.path / "episodes.csv"
    # Only a blank is a missing value: a case may well be called NA, or 007.
    episodes = _read(path, dtype=dict.fromkeys(_NAMES, "category"), keep_default_na=False)
    if not set(_NAMES) <= set(episodes) or not _is_numeric(episodes.drop(columns=_NAMES)):
        raise InputError(f"{path} is damaged.")
    for column in _NAMES:
        if any(name.startswith("'") for name in episodes[column].cat.categories):
            # Undo the quote that keeps a spreadsheet from taking the name for a formula.
            episodes[column] = episodes[column].str.replace(r"^'(?=[=+\-@\t\r])", "", regex=True)
    counts = episodes["suite"].value_counts()
    for name, suite in record.summary.suite_details.items():
        if counts.get(name) != suite.cases * suite.episodes:
            raise InputError(f"{path} is damaged: it does not hold the episodes of {name}.")
    return episodes


def find_gaps(episodes: pd.DataFrame) -> frozenset[tuple[str, str]]:
    """The suites and metrics in which some episode has no value, as a failed lap has no time."""
    blank, suites = episodes.isna(), episodes["suite"].to_numpy()
    return frozenset(
        (suite, str(metric))
        for metric in blank.columns[blank.to_numpy().any(axis=0)]
        for suite in set(suites[blank[metric].to_numpy()])
    )


def read_progress(record: Record) -> pd.DataFrame:
    path = record.folder.path / "progress.csv"
    progress = _read(path)
    if not {"steps", "wall_seconds"} <= set(progress) or not _is_numeric(progress):
        raise InputError(f"{path} is damaged.")
    return progress


def _read(path: Path, **options: Any) -> pd.DataFrame:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("a device or a pipe may never end")
        return pd.read_csv(path, na_values=[""], **options)
    except (OSError, ValueError) as error:
        cause = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise InputError(f"{path} is {cause}.") from error


def _is_numeric(frame: pd.DataFrame) -> bool:
    return frame.empty or all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
