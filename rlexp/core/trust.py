"""Keeps Python from loading code out of run folders, which may come from anyone.

This runs before any library is imported, so it uses only modules that Python starts with.
"""

# ruff: noqa: PTH100, PTH113, PTH118, PTH120
import os
import sys

_opened_runs: set[str] = set()


def distrust(run: os.PathLike[str]) -> None:
    """Treat `run` as a run's folder from now on, whichever of a run's files it has."""
    _opened_runs.add(os.path.realpath(run))
    drop_runs_from_path()


def drop_runs_from_path() -> None:
    """Started inside a run, `python -m` would take a numpy.py there for NumPy."""
    sys.path[:] = [entry for entry in sys.path if not run_folder_around(entry)]


def run_folder_around(path: str | os.PathLike[str]) -> str | None:
    """The run's folder that `path` is, lies in, or leads into by a link."""
    for place in {os.path.abspath(path), os.path.realpath(path)}:
        while place != os.path.dirname(place):
            if place in _opened_runs or _holds_run(place):
                return place
            place = os.path.dirname(place)
    return None


def came_with_a_run(package: os.PathLike[str]) -> bool:
    """Whether this folder holds an opened run, and the user has not named it as their own."""
    place = os.path.realpath(package)
    is_named = place in map(os.path.realpath, sys.path)
    return not is_named and any(run.startswith(place + os.sep) for run in _opened_runs)


def _holds_run(folder: str) -> bool:
    def has(*parts: str) -> bool:
        return os.path.isfile(os.path.join(folder, *parts))

    return (
        has("summary.json")
        and has("config.yaml")
        and (has("checkpoints", "best.npz") or has("checkpoints", "last.npz"))
    )
