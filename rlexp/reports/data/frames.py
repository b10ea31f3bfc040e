"""A folder's CSV files as pandas frames, checked against its summary."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rlexp.core.errors import InputError
from rlexp.experiment.folder import unreadable
from rlexp.reports.data.records import Record

_NAMES = ["suite", "case"]
_FORMULA_GUARD = r"^'(?=[=+\-@\t\r])"  # the quote that `spreadsheet_safe` adds


class CaseMeans(NamedTuple):
    suite: str
    case: str
    means: dict[str, float]
    gaps: set[str]  # the metrics that some episode lacks


def read_episodes(record: Record) -> pd.DataFrame:
    """The summary has a mean of each numeric column. The others are text, such as `failure`."""
    path = record.folder.path / "episodes.csv"
    numeric = {"episode"}.union(*record.summary.suites.values())
    episodes = _read(path, numeric)
    texts = [name for name in episodes.columns.tolist() if _unguarded(name) not in numeric]
    if not set(_NAMES) <= set(texts) or not _is_numeric(episodes, except_for=texts):
        raise InputError(f"{path} is damaged.")
    # A report reads thousands of these files, and pandas' own methods for text are slow.
    values = {column: np.asarray(episodes[column].array).tolist() for column in texts}
    for column in texts:
        if any(str(text).startswith("'") for text in set(values[column])):
            episodes[column] = episodes[column].str.replace(_FORMULA_GUARD, "", regex=True)
    counts = {_unguarded(str(name)): count for name, count in Counter(values["suite"]).items()}
    if (names := list(map(_unguarded, episodes))) != list(episodes):
        episodes.columns = names
    for name, suite in record.summary.suite_details.items():
        if counts.get(name) != suite.cases * suite.episodes:
            raise InputError(f"{path} is damaged: it does not hold the episodes of {name}.")
    return episodes


def find_gaps(episodes: pd.DataFrame) -> frozenset[tuple[str, str]]:
    """The suites and metrics in which some episode has no value, as a failed lap has no time."""
    blanks = zip(episodes.columns.tolist(), episodes.isna().to_numpy().T, strict=True)
    gaps = [(key, blank) for key, blank in blanks if blank.any() and episodes[key].dtype != "str"]
    suites = np.asarray(episodes["suite"])
    return frozenset((suite, key) for key, blank in gaps for suite in set(suites[blank]))


def read_case_means(record: Record) -> list[CaseMeans]:
    by_case = read_episodes(record).groupby(_NAMES, sort=False)
    counts, sizes, found = by_case.count().to_dict("index"), by_case.size().to_dict(), []
    for key, means in by_case.mean(numeric_only=True).to_dict("index").items():
        gaps = {metric for metric, count in counts[key].items() if count < sizes[key]}
        present = {metric: value for metric, value in means.items() if counts[key][metric]}
        found.append(CaseMeans(key[0], key[1], present, gaps))
    return found


def read_progress(record: Record) -> pd.DataFrame:
    path = record.folder.path / "progress.csv"
    progress = _read(path)
    if not {"steps", "wall_seconds"} <= set(progress) or not _is_numeric(progress):
        raise InputError(f"{path} is damaged.")
    return progress


def _read(path: Path, numeric: Collection[str] | None = None) -> pd.DataFrame:
    """With `numeric`, every other column is read as text."""
    try:
        if path.exists() and not path.is_file():
            raise ValueError("a device or a pipe may never end")
        if numeric is None:
            return pd.read_csv(path, low_memory=False)
        with path.open(encoding="utf-8-sig", newline="") as file:
            header = next(csv.reader(file), [])
        texts = {name: "str" for name in header if _unguarded(name) not in numeric}
        # Only a blank is a missing value: a case may well be called NA, or 007.
        return pd.read_csv(
            path, dtype=texts, na_values=[""], keep_default_na=False, low_memory=False
        )
    except (OSError, ValueError, csv.Error) as error:
        raise unreadable(path, error) from error


def _unguarded(name: str) -> str:
    return re.sub(_FORMULA_GUARD, "", name)


def _is_numeric(frame: pd.DataFrame, except_for: Collection[str] = ()) -> bool:
    types = (dtype for name, dtype in frame.dtypes.items() if name not in except_for)
    return frame.empty or all(map(pd.api.types.is_numeric_dtype, types))
