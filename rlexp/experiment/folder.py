"""A run's folder and the files in it, and how to find runs. docs/runs.md describes the format."""

import csv
import io
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from filelock import FileLock, Timeout
from pydantic import ValidationError

from rlexp.core.archive import check_format
from rlexp.core.csv_writer import csv_text
from rlexp.core.errors import InputError
from rlexp.core.files import read_limited, write_text
from rlexp.core.limits import FastLoader, check_size
from rlexp.experiment.summary import Summary

Row = dict[str, float]  # of progress.csv

_SUBFOLDERS = ("checkpoints", "code", "evals", "loggers")
_MAX_UNCHECKED_YAML_CHARS = 5000


@dataclass(frozen=True)
class RunFolder:
    """Also stands for the folder of an `eval`, which has no checkpoints or curves."""

    path: Path

    @property
    def lock(self) -> FileLock:
        return FileLock(self.path / ".lock")

    def is_busy(self) -> bool:
        """Whether a live process holds its lock."""
        if not (self.path / ".lock").exists():
            return False
        try:
            with self.lock.acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    def status(self, summary: Summary) -> str:
        """The status as it is now: the stored one, `pruned`, or `interrupted` after a kill."""
        if summary.pruned and summary.status != "finished":
            return "pruned"
        return "interrupted" if self._was_killed(summary) else summary.status

    def checkpoint(self, which: Literal["best", "last", "resume"]) -> Path:
        return self.path / "checkpoints" / f"{which}.npz"

    def saved_agent(self, which: Literal["best", "last"] = "best") -> Path:
        """The checkpoint to act with. Until the first validation, the last is the only one."""
        wanted, last = self.checkpoint(which), self.checkpoint("last")
        if wanted.is_file():
            return wanted
        if self.read_summary().status == "finished":
            other: Literal["best", "last"] = "last" if which == "best" else "best"
            advice = f", or give checkpoint={other}" if self.checkpoint(other).is_file() else ""
            raise InputError(f"{wanted} is missing. Restore it{advice}.")
        if last.is_file():
            return last
        raise InputError(f"{self.path} has no such checkpoint yet. Run its command again.")

    def evals(self) -> list[RunFolder]:
        return [RunFolder(path) for path in sorted(self.path.glob("evals/[!.]*")) if path.is_dir()]

    def mark_failed(self, message: str) -> None:
        """Mark the run as failed, for a process that could not do so by itself."""
        with suppress(OSError, InputError):
            with (self.path / "log.txt").open("a", encoding="utf-8") as log:
                print(message, file=log)
            if self._was_killed(summary := self.read_summary()):
                summary.status, summary.error = "failed", message
                self.write_summary(summary)

    def has_summary(self) -> bool:
        return (self.path / "summary.json").is_file()

    def read_summary(self) -> Summary:
        tree, path = self._read("summary.json", json.loads), self.path / "summary.json"
        if not isinstance(tree.get("format"), int):
            raise InputError(f"{path} is not from rlexp.")
        check_format(tree["format"], self.path)
        try:
            return Summary.model_validate(tree)
        except ValidationError as error:
            problem = error.errors()[0]
            key = problem["loc"][0] if problem["loc"] else problem["ctx"]["error"]
            raise InputError(
                f"{path} is damaged: see its {key}. Restore it, or move its folder away."
            ) from error

    def read_config(self) -> dict[str, Any]:
        def parse(text: str) -> Any:
            if len(text) > _MAX_UNCHECKED_YAML_CHARS or "*" in text:  # an alias can expand hugely
                check_size(text, self.path / "config.yaml")
            return yaml.load(text, FastLoader)

        return self._read("config.yaml", parse)

    def write_summary(self, summary: Summary) -> None:
        text = json.dumps(summary.model_dump(exclude_unset=True), indent=1, allow_nan=False)
        write_text(self.path / "summary.json", text)

    def write_config(self, config: Mapping[str, Any]) -> None:
        text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
        write_text(self.path / "config.yaml", text)

    def read_rows(self, name: str) -> list[dict[str, str]]:
        try:
            text = read_limited(self.path / name, 2**32).decode("utf-8-sig")
            return list(csv.DictReader(io.StringIO(text, newline="")))
        except (OSError, ValueError, csv.Error) as error:
            raise unreadable(self.path / name, error) from error

    def read_curves(self) -> list[Row]:
        """The rows of progress.csv, without their empty cells."""
        try:
            rows = self.read_rows("progress.csv")
            numbers = ({key: float(text) for key, text in row.items() if text} for row in rows)
            counted = (row | {"steps": int(row["steps"])} for row in numbers)
            return [row for row in counted if row["steps"] > 0]
        except (ValueError, KeyError) as error:
            raise unreadable(self.path / "progress.csv", error) from error

    def write_rows(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        write_text(self.path / name, csv_text(rows))

    def _was_killed(self, summary: Summary) -> bool:
        return summary.status == "running" and not self.is_busy()

    def _read(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any]:
        try:
            tree = parse(read_limited(self.path / name).decode("utf-8-sig"))
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            raise unreadable(self.path / name, error) from error
        if not isinstance(tree, dict):
            raise InputError(f"{self.path / name} is not from rlexp.")
        return tree


def unreadable(path: Path, error: Exception) -> InputError:
    cause = "missing" if isinstance(error, FileNotFoundError) else "damaged"
    return InputError(f"{path} is {cause}.")


def walk_runs(directory: Path) -> Iterator[RunFolder]:
    """Every folder at or below `directory` that holds, or was meant to hold, a run."""
    seen: set[Path] = set()
    for parent, folders, files in os.walk(directory, followlinks=True):
        path = Path(parent)
        if (real := path.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folder, is_seed = RunFolder(path), re.fullmatch(r"seed\d+", path.name)
        has_agent = "checkpoints" in folders and (is_seed or folder.checkpoint("last").is_file())
        if "summary.json" in files or has_agent or (is_seed and not folders):
            yield folder
            # A stray summary.json must not hide the runs below it.
            folders[:] = [n for n in folders if not (has_agent or is_seed) or n not in _SUBFOLDERS]
        folders[:] = sorted(name for name in folders if not name.startswith("."))


def find_runs(location: str | Path) -> list[RunFolder]:
    path = Path(location).expanduser()
    if not path.is_dir():
        raise InputError(f"There is no folder {location}. `python -m rlexp runs` lists the runs.")
    if runs := list(walk_runs(path)):
        return runs
    raise InputError(f"{location} holds no runs. `python -m rlexp runs` lists them.")


def find_run(location: str | Path) -> RunFolder:
    """A run's own folder, or any folder that holds exactly one run."""
    first, *others = find_runs(location)
    is_named = first.path == Path(location).expanduser() and first.checkpoint("last").is_file()
    if others and not is_named:
        raise InputError(
            f"{location} holds {len(others) + 1} runs. Name one of them, such as {first.path}"
        )
    return first


def find_group(location: str | Path) -> Path | None:
    """The folder of the one group of seeds that `location` is or holds, if it is not just a run."""
    runs = find_runs(location)
    group, typed = runs[0].path.parent, Path(location).expanduser()
    are_seeds = all(r.path.parent == group and re.fullmatch(r"seed\d+", r.path.name) for r in runs)
    return group if are_seeds and (typed == group or len(runs) > 1) else None


def find_start(location: str | Path, seed: int) -> RunFolder:
    """The run that `init_from` names for this seed."""
    if (group := find_group(location)) is None:
        return find_run(location)
    run = RunFolder(group / f"seed{seed}")
    if not run.has_summary() or run.read_summary().status != "finished":
        raise InputError(
            f"init_from={location} has no finished run of seed={seed}. Train that first, or start "
            f"every seed from one run by naming it, such as {find_runs(group)[0].path}"
        )
    return run
