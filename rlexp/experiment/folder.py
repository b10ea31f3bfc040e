"""A run's folder: where it lies, and the files in it. docs/runs.md describes the format."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from filelock import FileLock, Timeout

from rlexp.core.archive import check_format
from rlexp.core.errors import InputError
from rlexp.core.files import read_limited, write_text
from rlexp.core.text import spreadsheet_safe
from rlexp.core.yaml_limits import FastLoader, check_size

STATUSES = ("running", "finished", "failed", "interrupted")
_PARTS = ("checkpoints", "code", "evals")  # the folders within a run
_SURELY_SMALL = 5000  # characters of YAML, which need no counting


@dataclass(frozen=True)
class RunFolder:
    """Also stands for the folder of an `eval`, which has no checkpoints or curves."""

    path: Path

    @property
    def lock(self) -> FileLock:
        return FileLock(self.path / ".lock")

    def is_busy(self) -> bool:
        """Whether a live process is working in it."""
        if not (self.path / ".lock").exists():
            return False
        try:
            with self.lock.acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only copy
            return False

    def checkpoint(self, which: Literal["best", "last", "resume"]) -> Path:
        return self.path / "checkpoints" / f"{which}.npz"

    def saved_agent(self, which: Literal["best", "last"] = "best") -> Path:
        """The checkpoint to act with. Until the first validation, the last is the only one."""
        wanted, last = self.checkpoint(which), self.checkpoint("last")
        if wanted.is_file():
            return wanted
        if self.read_summary()["status"] == "finished":
            other: Literal["best", "last"] = "last" if which == "best" else "best"
            advice = f", or give checkpoint={other}" if self.checkpoint(other).is_file() else ""
            raise InputError(f"{wanted} is missing. Restore it{advice}.")
        if last.is_file():
            return last
        raise InputError(f"{self.path} has no such checkpoint yet. Run its command again.")

    def holds_eval(self) -> bool:
        with suppress(InputError):
            return "run" in self.read_summary()
        return False

    def note_death(self, message: str) -> None:
        """Mark the run as failed, for a process that could not do so by itself."""
        with suppress(OSError, InputError):
            with (self.path / "log.txt").open("a", encoding="utf-8") as log:
                print(message, file=log)
            summary = self.read_summary()
            if summary["status"] == "running" and not self.is_busy():
                self.write_summary(summary | {"status": "failed", "error": message})

    def has_summary(self) -> bool:
        return (self.path / "summary.json").is_file()

    def read_summary(self) -> dict[str, Any]:
        summary = self._read("summary.json", json.loads)
        if not isinstance(summary.get("format"), int):
            raise InputError(f"{self.path / 'summary.json'} is not from rlexp.")
        check_format(summary["format"], self.path)
        if summary.get("status") not in STATUSES or not isinstance(summary.get("suites"), dict):
            raise InputError(f"{self.path / 'summary.json'} is damaged: no status or no suites.")
        if not _is_inputs(summary.get("inputs", {"task": {}, "agent": {}})):
            raise InputError(f"{self.path / 'summary.json'} is damaged: see its inputs.")
        return summary

    def read_config(self) -> dict[str, Any]:
        def parse(text: str) -> Any:
            if len(text) > _SURELY_SMALL or "*" in text:  # an alias may stand for millions
                check_size(text, self.path / "config.yaml")
            return yaml.load(text, FastLoader)

        return self._read("config.yaml", parse)

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        write_text(self.path / "summary.json", json.dumps(summary, indent=1, allow_nan=False))

    def write_config(self, config: Mapping[str, Any]) -> None:
        text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
        write_text(self.path / "config.yaml", text)

    def read_rows(self, name: str) -> list[dict[str, str]]:
        try:
            text = read_limited(self.path / name, 2**32).decode("utf-8-sig")
            return list(csv.DictReader(io.StringIO(text, newline="")))
        except (OSError, ValueError, csv.Error) as error:
            raise self._unreadable(name, error) from error

    def write_rows(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        rows = list(rows)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
        write_text(self.path / name, text.getvalue())

    def _read(self, name: str, parse: Any) -> dict[str, Any]:
        try:
            tree = parse(read_limited(self.path / name).decode("utf-8-sig"))
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            raise self._unreadable(name, error) from error
        if not isinstance(tree, dict):
            raise InputError(f"{self.path / name} is not from rlexp.")
        return tree

    def _unreadable(self, name: str, error: Exception) -> InputError:
        cause = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        return InputError(f"{self.path / name} is {cause}.")


def _is_inputs(inputs: Any) -> bool:
    sides = [inputs.get("task"), inputs.get("agent")] if isinstance(inputs, dict) else [None]
    return all(
        isinstance(facts, dict) and all(isinstance(value, str) for value in facts.values())
        for facts in sides
    )


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return "" if value != value else value  # NaN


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
            folders[:] = [n for n in folders if not (has_agent or is_seed) or n not in _PARTS]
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


def locate(study: Path, label: str, digest: str, seed: int) -> RunFolder:
    """Where a run lies or will lie. Its hash decides; the first command to run it names it."""
    names = os.listdir(study) if study.is_dir() else []  # noqa: PTH208
    name = min((n for n in names if n.endswith(f"-{digest}")), default=f"{label}-{digest}")
    return RunFolder(study / name / f"seed{seed}")


def claim(study: Path, label: str, digest: str, seed: int) -> RunFolder:
    """Create a run's folder. Launchers that start together agree on it."""
    study.mkdir(parents=True, exist_ok=True)
    with FileLock(study / ".lock"):
        folder = locate(study, label, digest, seed)
        folder.path.mkdir(parents=True, exist_ok=True)
    return folder
