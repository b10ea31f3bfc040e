"""A folder's CSV files as pandas frames, checked against its summary."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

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
    path = record.folder.path / "episodes.csv"
    # Only a blank is a missing value: a case may well be called NA, or 007.
    episodes = _read(path, dtype=dict.fromkeys(_NAMES, "category"), keep_default_na=False)
    if not set(_NAMES) <= set(episodes) or not _is_numeric(episodes, except_for=_NAMES):
        raise InputError(f"{path} is damaged.")
    suites = episodes["suite"].array  # a report reads thousands of these, and value_counts is slow
    sizes = np.bincount(suites.codes + 1, minlength=len(suites.categories) + 1)[1:]
    counts = dict(zip(map(_unguarded, suites.categories), sizes, strict=True))
    for column in _NAMES:
        if any(name.startswith("'") for name in episodes[column].array.categories.tolist()):
            episodes[column] = episodes[column].str.replace(_FORMULA_GUARD, "", regex=True)
    if (names := list(map(_unguarded, episodes))) != list(episodes):
        episodes.columns = names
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


def read_case_means(record: Record) -> list[CaseMeans]:
    by_case = read_episodes(record).groupby(_NAMES, sort=False, observed=True)
    counts, sizes, found = by_case.count().to_dict("index"), by_case.size().to_dict(), []
    for key, means in by_case.mean().to_dict("index").items():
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


def _read(path: Path, **options: Any) -> pd.DataFrame:
    try:
        if path.exists() and not path.is_file():
            raise ValueError("a device or a pipe may never end")
        return pd.read_csv(path, na_values=[""], **options)
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error


def _unguarded(name: str) -> str:
    return re.sub(_FORMULA_GUARD, "", name)


def _is_numeric(frame: pd.DataFrame, except_for: Collection[str] = ()) -> bool:
    types = (dtype for name, dtype in frame.dtypes.items() if name not in except_for)
    return frame.empty or all(map(pd.api.types.is_numeric_dtype, types))
