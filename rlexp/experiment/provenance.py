"""Fills in a run's summary: what it depended on, which machine ran it, and for how long."""

import os
import platform
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from rlexp.core import recorder
from rlexp.core.archive import FORMAT
from rlexp.core.files import atomic_write
from rlexp.core.inputs import ABSENT, file_digest
from rlexp.core.libraries import loaded_versions
from rlexp.core.reads import absolute_path, has_changed
from rlexp.core.sources import is_library
from rlexp.experiment.identity import Inputs, data_paths, texts_in, values_of
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.progress import Clock
from rlexp.experiment.summary import Status, Summary

_MAX_DATA_FILES = 200


class RunLog:
    """Keeps a training run's summary.json, and the copy of the user's code, up to date."""

    def __init__(self, job: TrainJob) -> None:
        self.job, self.folder, self.clock = job, job.folder, Clock()
        self.summary = new_summary(job, steps=0, hash=job.hash, settings_digest=job.settings_digest)
        # A resumed run keeps what it recorded before it was interrupted.
        earlier = self.folder.read_summary().inputs if self.folder.has_summary() else {}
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
        self._describe_project()

    def begin(self) -> None:
        self.folder.write_config(self.job.config.dump())
        self.save("running")

    def checkpoint(self) -> None:
        """Call before saving a checkpoint, so that the summary names every input behind it."""
        self.recording.check()
        self.save("running")

    def save(self, status: Status) -> None:
        self._copy_code()
        self.summary.inputs = self.inputs()
        self.folder.write_summary(stamp(self.summary, status, self.clock))

    def _describe_project(self) -> None:
        """Set the fields that say where the user's code and data lie."""
        summary, roots = self.summary, self.recording.resolver.roots
        summary.working_folder = str(roots[0])
        summary.folders = [_relative(root, self.folder.path) for root in roots]
        summary.git_commit = _git_commit(next((p.parent for p in self._own_code()), roots[0]))
        # These outdate no run. They let a report tell which version of the data is the current one.
        paths = [Path(path) for path in data_paths(self.job.config.env)]
        files = [file for path in paths for file in (path, *sorted(path.glob("[!.]*.*")))]
        files = [file for file in files if file.is_file() and file.name != "summary.json"]
        summary.data_files = {self._key(f): file_digest(f) for f in files[:_MAX_DATA_FILES]}

    def _copy_code(self) -> None:
        """Mirrors the working folder, so that the run's command works in a copy of code/."""
        roots = self.recording.resolver.roots
        yaml_files = {path: text.encode() for path, text in self.job.yaml_files.items()}
        for path, text in (self._own_code() | yaml_files).items():
            if path not in self._copied:
                self._copied.add(path)
                home = next(filter(path.is_relative_to, roots), Path(path.anchor))
                with atomic_write(self.folder.path / "code" / path.relative_to(home)) as file:
                    file.write(text)

    def inputs(self) -> Inputs:
        """The declared inputs, and those that have been recorded so far."""
        recording, found = self.recording, {side: dict(own) for side, own in self._known.items()}
        written, suffixes = set(recording.written), defaultdict[Path, set[str]](set)

        def add(key: str, is_agents: bool, value: str | None = None) -> None:
            if key not in found["task"] and key not in found["agent"]:
                if value is None and key not in self._first_values:
                    self._first_values[key] = recording.resolver.current(key)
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
            holds_inputs = folder not in (*outputs, *recording.resolver.roots)
            for suffix in suffixes.get(folder, [""] * holds_inputs):
                if (key := self._key(folder)).startswith("file:") and (suffix or holds_inputs):
                    add(f"folder:{key.removeprefix('file:')}/*{suffix}", is_agents)
        for name, is_agents in list(recording.variables.items()):
            value = recording.resolver.variables.get(name)
            if not value or Path(value).absolute() not in outputs:  # else it names an output
                add(f"variable:{name}", is_agents)
        return found

    def _key(self, path: Path) -> str:
        if path not in self._keys:
            self._keys[path] = self.recording.resolver.file_key(path)
        return self._keys[path]

    def _own_code(self) -> dict[Path, bytes]:
        reads = list(self.recording.reads.items())
        return {p: r.source for p, r in reads if r.source is not None and not is_library(p)}


def new_summary(job: Job, **identity: Any) -> Summary:
    task, agent = job.config.env, job.config.agent
    return Summary(
        format=FORMAT,
        status="running",
        suites={},
        suite_details={},
        validation={},
        label=job.label,
        seed=job.config.seed,
        command=job.command,
        choices=job.choices,
        created=datetime.now(UTC),
        metrics=task.metrics,
        curves=task.curves,
        score_label=task.score_label,
        agent_note=task.baselines.get(agent.name, ""),
        test_settings=[f"env.{key}" for key in task.test_settings],
        reward_settings=[f"env.{key}" for key in task.reward_settings],
        **identity,
    )


def stamp(summary: Summary, status: Status, clock: Clock) -> Summary:
    """Set the fields that change as a job runs."""
    summary.status = status
    summary.wall_seconds = round(clock.wall_seconds, 3)
    summary.cpu_seconds = round(clock.cpu_seconds, 3)
    summary.hardware = _hardware()
    summary.versions = loaded_versions()
    return summary


def _hardware() -> dict[str, Any]:
    processor = platform.machine()
    with suppress(OSError, IndexError):  # only Linux names the model
        cpu_info = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        processor = cpu_info.split("model name\t: ")[1].splitlines()[0]
    torch, numba = sys.modules.get("torch"), sys.modules.get("numba")
    return {
        "system": platform.system(),
        "processor": processor,
        "cores": os.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 1e9, 1),
        "gpu": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else None,
        "torch_threads": torch and torch.get_num_threads(),
        "numba_threads": numba and numba.config.NUMBA_NUM_THREADS,
    }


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
