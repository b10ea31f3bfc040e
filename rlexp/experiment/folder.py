"""A run's folder: where it lies, and the files in it. docs/runs.md describes the format."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from filelock import FileLock, Timeout

from rlexp.core.archive import check_format
from rlexp.core.errors import InputError
from rlexp.core.files import write_text
from rlexp.core.text import spreadsheet_safe

STATUSES = ("running", "finished", "failed", "interrupted")
_YamlLoader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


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
        """The checkpoint to act with; the last one until there has been a validation."""
        for path in (self.checkpoint(which), self.checkpoint("last"), self.checkpoint("best")):
            if path.is_file():
                return path
        raise InputError(f"{self.path} has no checkpoint yet. Run its command again to train it.")

    def has_summary(self) -> bool:
        return (self.path / "summary.json").is_file()

    def read_summary(self) -> dict[str, Any]:
        summary = self._read("summary.json", json.loads)
        if not isinstance(summary.get("format"), int):
            raise InputError(f"{self.path / 'summary.json'} is not from rlexp.")
        check_format(summary["format"], self.path)
        if summary.get("status") not in STATUSES or not isinstance(summary.get("suites"), dict):
            raise InputError(f"{self.path / 'summary.json'} is damaged: no status or no suites.")
        return summary

    def read_config(self) -> dict[str, Any]:
        return self._read("config.yaml", lambda text: yaml.load(text, _YamlLoader))

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        write_text(self.path / "summary.json", json.dumps(summary, indent=1, allow_nan=False))

    def write_config(self, config: Mapping[str, Any]) -> None:
        text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
        write_text(self.path / "config.yaml", text)

    def read_rows(self, name: str) -> list[dict[str, str]]:
        with (self.path / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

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
            tree = parse((self.path / name).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
            cause = "missing" if isinstance(error, FileNotFoundError) else "damaged"
            raise InputError(f"{self.path / name} is {cause}.") from error
        if not isinstance(tree, dict):
            raise InputError(f"{self.path / name} is not from rlexp.")
        return tree


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_safe(value)
    return "" if value != value else value  # NaN


def walk_runs(directory: Path) -> Iterator[RunFolder]:
    """Every folder at or below `directory` that holds, or was meant to hold, a run."""
    for parent, folders, files in os.walk(directory):
        path = Path(parent)
        if (
            "summary.json" in files
            or "checkpoints" in folders
            or (re.fullmatch(r"seed\d+", path.name) and not folders)
        ):
            folders.clear()
            yield RunFolder(path)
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
    if others:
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
