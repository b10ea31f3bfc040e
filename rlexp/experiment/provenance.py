"""Keeps with a run what it has depended on so far, and a copy of the user's own code."""

import os
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from rlexp.core import recorder
from rlexp.core.files import atomic_write
from rlexp.core.inputs import ABSENT, file_digest
from rlexp.core.reads import absolute_path, has_changed
from rlexp.core.sources import is_library
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import Inputs, data_paths, texts_in, values_of
from rlexp.experiment.jobs import TrainJob
from rlexp.experiment.summary import Summary

_MAX_DATA_FILES = 200


class Provenance:
    def __init__(self, job: TrainJob, folder: RunFolder) -> None:
        self.job, self.folder = job, folder
        # A resumed run keeps what it recorded before it was interrupted.
        earlier = folder.read_summary().inputs if folder.has_summary() else {}
        self._known = {side: own | earlier.get(side, {}) for side, own in job.inputs.items()}
        self.recording = recorder.current()
        self._keys: dict[Path, str] = {}
        self._first_values: dict[str, str | None] = {}
        self._copied: set[Path] = set()
        task, tree = job.config.env, job.config.dump()
        declared = {*data_paths(task), *texts_in(values_of(task, task.test_settings))}
        # Compiled code may open a file that a setting names, which the audit hook cannot see.
        for side in ("env", "agent"):
            for text in set(texts_in(tree[side])) - declared:
                if os.path.isfile(text):  # noqa: PTH113  # takes any text
                    path = absolute_path(text)
                    self.recording.note_file(path, is_agents=side == "agent", may_be_output=True)

    def describe_project(self, summary: Summary) -> None:
        """Set the fields that say where the user's code and data lie."""
        roots = self.recording.surroundings.roots
        summary.working_folder = str(roots[0])
        summary.folders = [_relative(root, self.folder.path) for root in roots]
        summary.git_commit = _git_commit(next((p.parent for p in self._own_code()), roots[0]))
        # These outdate no run. They let a report tell which version of the data is the current one.
        paths = [Path(path) for path in data_paths(self.job.config.env)]
        files = [file for path in paths for file in (path, *sorted(path.glob("[!.]*.*")))]
        files = [file for file in files if file.is_file() and file.name != "summary.json"]
        summary.data_files = {self._key(f): file_digest(f) for f in files[:_MAX_DATA_FILES]}

    def check(self, *, is_last: bool = False) -> None:
        self.recording.check(is_last=is_last)

    def copy_code(self) -> None:
        """Mirrors the working folder, so that the run's command works in a copy of code/."""
        roots = self.recording.surroundings.roots
        yaml_files = {path: text.encode() for path, text in self.job.yaml_files.items()}
        for path, text in (self._own_code() | yaml_files).items():
            if path not in self._copied:
                self._copied.add(path)
                home = next(filter(path.is_relative_to, roots), Path(path.anchor))
                with atomic_write(self.folder.path / "code" / path.relative_to(home)) as file:
                    file.write(text)

    def inputs(self) -> Inputs:
        recording, found = self.recording, {side: dict(own) for side, own in self._known.items()}
        written, suffixes = set(recording.written), defaultdict[Path, set[str]](set)

        def add(key: str, is_agents: bool, value: str | None = None) -> None:
            if key not in found["task"] and key not in found["agent"]:
                if value is None and key not in self._first_values:
                    self._first_values[key] = recording.surroundings.current(key)
                value = value or self._first_values[key]
                found["agent" if is_agents else "task"][key] = str(value)

        for path, read in list(recording.reads.items()):
            key = self._key(path)
            if path in written or (read.may_be_output and has_changed(path, read)):
                found["task"].pop(key, None)
                found["agent"].pop(key, None)
                continue
            add(key, read.is_agents, "mixed" if read.changes else read.digest)
            if read.digest != ABSENT and not read.may_be_output and read.source is None:
                suffixes[path.parent].add(path.suffix)
        outputs = {place for path in written for place in (path, path.parent)}
        for folder, is_agents in list(recording.listed.items()):
            # Only names with the suffix of a file that was read count, and none among outputs.
            holds_inputs = folder not in (*outputs, *recording.surroundings.roots)
            for suffix in suffixes.get(folder, [""] * holds_inputs):
                if (key := self._key(folder)).startswith("file:") and (suffix or holds_inputs):
                    add(f"folder:{key.removeprefix('file:')}/*{suffix}", is_agents)
        for name, is_agents in list(recording.variables.items()):
            value = recording.surroundings.variables.get(name)
            if not value or Path(value).absolute() not in outputs:  # else it names an output
                add(f"variable:{name}", is_agents)
        return found

    def _key(self, path: Path) -> str:
        if path not in self._keys:
            self._keys[path] = self.recording.surroundings.file_key(path)
        return self._keys[path]

    def _own_code(self) -> dict[Path, bytes]:
        reads = list(self.recording.reads.items())
        return {p: r.source for p, r in reads if r.source is not None and not is_library(p)}


def _relative(path: Path, start: Path) -> str:
    with suppress(ValueError):  # on another drive
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    return str(path)


def _git_commit(folder: Path) -> str | None:
    """With `-dirty` after it, if tracked files have been edited since."""
    if not any((place / ".git").exists() for place in (folder, *folder.parents)):
        return None
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            [*command, "--exclude=*"], cwd=folder, capture_output=True, text=True, timeout=10,
            check=True,
        ).stdout.strip()  # fmt: skip
    return None
