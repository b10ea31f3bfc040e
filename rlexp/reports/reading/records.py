"""Reads the folders of runs and evals. One that cannot be read is named and left out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from rlexp.core.errors import InputError
from rlexp.core.inputs import Facts, portable
from rlexp.core.text import dotted
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.versions import stored_inputs


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Metric(_Part):
    label: str
    better: Literal["higher", "lower"] | None = None
    percent: bool = False
    digits: int = 2  # after the point

    def sized_for(self, values: Iterable[float | None]) -> Self:
        """With fewer digits for large numbers, and more for tiny ones."""
        largest = max((abs(value) for value in values if value), default=1)
        magnitude = math.floor(math.log10(largest))
        digits = 1 if self.percent else min(max(0, min(2, 3 - magnitude), -magnitude), 15)
        return self.model_copy(update={"digits": digits})

    @property
    def heading(self) -> str:
        return f"{self.label} (%)" if self.percent else self.label

    @property
    def scale(self) -> int:
        return 100 if self.percent else 1


class SuiteDetails(_Part):
    key: str
    cases: int
    episodes: int  # of each case
    trained_on: list[str] = []


class Summary(_Part):
    """What reports use of summary.json."""

    status: str
    hash: str
    seed: int
    created: AwareDatetime
    label: str = ""
    command: str = ""
    choices: dict[str, str] = {}
    steps: int = 0
    wall_seconds: float = 0.0
    cpu_seconds: float = 0.0
    metrics: dict[str, Metric]
    suites: dict[str, dict[str, float | None]]
    suite_details: dict[str, SuiteDetails]
    validation: dict[str, float | None] = {}
    score_label: str = "Score"
    agent_note: str = ""
    test_settings: list[str] = []
    reward_settings: list[str] = []
    hardware: dict[str, Any] = {}
    versions: dict[str, str] = {}
    error: str = ""
    pruned: bool = False
    run: str | None = None  # of an eval: the run that it scored
    overrides: dict[str, Any] = {}
    checkpoint: str = "best"
    changes: dict[str, str] = {}  # of an eval: the inputs that had changed since training
    settings_digest: str = ""  # this and the rest are from format 2 on
    inputs: dict[str, dict[str, str]] = {}
    data_files: dict[str, str] = {}
    working_folder: str = ""
    folders: list[str] = []  # of the user's, as seen from the run's
    git_commit: str | None = None
    rules: str = ""  # of format 1: a digest of the task's code


def read_summary(folder: RunFolder) -> Summary:
    """With the status as it now stands: `pruned`, or `interrupted` for a run that was killed."""
    if not folder.path.is_dir():
        raise InputError(f"{folder.path} was not started.")
    damaged = f"{folder.path / 'summary.json'} is damaged"
    try:
        summary = Summary.model_validate(folder.read_summary())
    except ValidationError as error:
        raise InputError(f"{damaged}: see its {error.errors()[0]['loc'][0]}.") from error
    if summary.suites.keys() != summary.suite_details.keys():
        raise InputError(f"{damaged}: see its suite_details.")
    if (length := summary.metrics.get("length")) and length.label == "Steps":  # as 0.1.0 wrote
        length.label = "Episode length"
    if summary.pruned and summary.status != "finished":
        summary.status = "pruned"
    elif summary.status == "running" and not folder.is_busy():
        summary.status = "interrupted"
    return summary


@dataclass(eq=False)
class Record:
    """One run, or one eval of a run."""

    folder: RunFolder
    summary: Summary
    settings: dict[str, Any]  # its config, under dotted keys
    inputs: dict[str, Facts]  # of the `task` and of the `agent`, when it was trained
    has_episodes: bool = True  # whether episodes.csv can be read
    gaps: frozenset[tuple[str, str]] = frozenset()  # suites and metrics that some episodes lack

    @property
    def is_eval(self) -> bool:
        return self.summary.run is not None

    @property
    def is_finished(self) -> bool:
        return self.summary.status == "finished"

    @property
    def origin(self) -> str:
        """Shared by the runs that differ only in their seeds, within one version of the inputs."""
        hashes = (key for key in self.inputs["task"] if key.startswith("hash:"))
        return self.summary.settings_digest or next(hashes)

    @property
    def task(self) -> str:
        """One env may stand for many tasks, which its `id` tells apart."""
        return " ".join(str(v) for k in ("env.name", "env.id") if (v := self.settings.get(k)))


def read_record(folder: RunFolder) -> Record:
    summary, config = read_summary(folder), folder.read_config()
    settings = portable(config, Path(summary.working_folder)) if summary.working_folder else config
    inputs = stored_inputs(summary.model_dump(include={"inputs", "rules", "hash"}), config)
    record = Record(folder, summary, dotted(settings), inputs)
    if not record.task or "seed" not in record.settings:
        raise InputError(f"{folder.path / 'config.yaml'} is damaged: no env or no seed.")
    return record


def own_evals(run: RunFolder) -> list[RunFolder]:
    return [RunFolder(path) for path in sorted(run.path.glob("evals/[!.]*")) if path.is_dir()]


def with_own_evals(runs: Sequence[RunFolder]) -> list[RunFolder]:
    return [*runs, *(folder for run in runs for folder in own_evals(run))]
