"""Keeps with a run what it has depended on so far, and a copy of the user's own code."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rlexp.core import recorder
from rlexp.core.files import atomic_write
from rlexp.core.inputs import ABSENT, Facts, file_digest
from rlexp.core.reads import absolute_path, has_changed
from rlexp.core.sources import is_library
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import Inputs, data_paths, texts_in, values_of

_MOST_HINTS = 200


class Provenance:
    def __init__(
        self, folder: RunFolder, config: RunConfig, known: Inputs, yaml_files: Mapping[Path, str]
    ) -> None:
        """`known` holds what was declared, and what an earlier sitting recorded."""
        self.folder, self.known, self.yaml_files = folder, known, yaml_files
        self.recording = recorder.current()
        self._keys: dict[Path, str] = {}
        self._first_values: dict[str, str | None] = {}
        self._copied: set[Path] = set()
        roots, tree = self.recording.surroundings.roots, config.dump()
        declared = {
            *data_paths(config.env),
            *texts_in(values_of(config.env, config.env.test_settings)),
        }
        # Compiled code may open these, which no hook would see.
        for side in ("env", "agent"):
            for text in set(texts_in(tree[side])) - declared:
                if os.path.isfile(text):  # noqa: PTH113  # takes any text
                    path = absolute_path(text)
                    self.recording.note_file(path, is_agents=side == "agent", may_be_output=True)
        self._unchanging = {
            "working_folder": str(roots[0]),
            "folders": [_relative(root, folder.path) for root in roots],
            "git_commit": _git_commit([*(path.parent for path in self._own_code()), roots[0]][0]),
            "data_files": self._data_files(config),
        }

    def check(self, *, is_last: bool = False) -> None:
        self.recording.check(is_last=is_last)

    def record(self) -> dict[str, Any]:
        """Copy any new code, and give the entries of summary.json."""
        for path, text in (self._own_code() | self._yaml()).items():
            if path not in self._copied:
                self._copied.add(path)
                with atomic_write(self.folder.path / "code" / self._name_of_copy(path)) as file:
                    file.write(text)
        return {"inputs": self.inputs(), **self._unchanging}

    def inputs(self) -> Inputs:
        recording, found = self.recording, {side: dict(own) for side, own in self.known.items()}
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
        places = {place for path in written for place in (path, path.parent)}
        for folder, is_agents in list(recording.listed.items()):
            # Only files like those that were read count, and nothing where outputs pile up.
            is_quiet = folder not in (*places, *recording.surroundings.roots)
            for suffix in suffixes.get(folder, [""] * is_quiet):
                if (key := self._key(folder)).startswith("file:") and (suffix or is_quiet):
                    add(f"folder:{key.removeprefix('file:')}/*{suffix}", is_agents)
        for name, is_agents in list(recording.variables.items()):
            value = recording.surroundings.variables.get(name)
            if not value or Path(value).absolute() not in places:  # else it names an output
                add(f"variable:{name}", is_agents)
        return found

    def _key(self, path: Path) -> str:
        if path not in self._keys:
            self._keys[path] = self.recording.surroundings.file_key(path)
        return self._keys[path]

    def _own_code(self) -> dict[Path, bytes]:
        reads = list(self.recording.reads.items())
        return {p: r.source for p, r in reads if r.source is not None and not is_library(p)}

    def _yaml(self) -> dict[Path, bytes]:
        return {path: text.encode() for path, text in self.yaml_files.items()}

    def _name_of_copy(self, path: Path) -> Path:
        """As seen from the working folder, so that the run's command works in a copy of code/."""
        roots = self.recording.surroundings.roots
        home = next(filter(path.is_relative_to, roots), Path(path.anchor))
        return path.relative_to(home)

    def _data_files(self, config: RunConfig) -> Facts:
        """These bind nothing. They let a report tell which version of the data is today's."""
        paths = [Path(path) for path in data_paths(config.env)]
        files = [file for path in paths for file in (path, *sorted(path.glob("[!.]*.*")))]
        files = [file for file in files if file.is_file() and file.name != "summary.json"]
        return {self._key(file): file_digest(file) for file in files[:_MOST_HINTS]}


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
