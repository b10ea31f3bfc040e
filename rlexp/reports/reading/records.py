"""Reads the folders of runs and evals. One that cannot be read is named and left out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from rlexp.core.errors import InputError
from rlexp.core.text import dotted
from rlexp.experiment.folder import RunFolder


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
        digits = 1 if self.percent else min(max(0, min(2, 3 - magnitude), -magnitude), 6)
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
    if summary.pruned and summary.status != "finished":
        summary.status = "pruned"
    elif summary.status == "running" and not folder.is_busy():
        summary.status = "interrupted"
    return summary


@dataclass(frozen=True, eq=False)
class Record:
    """One run, or one eval of a run."""

    folder: RunFolder
    summary: Summary
    settings: dict[str, Any]  # its config, under dotted keys

    @property
    def is_eval(self) -> bool:
        return self.summary.run is not None

    @property
    def is_finished(self) -> bool:
        return self.summary.status == "finished"

    @property
    def task(self) -> str:
        """One env may stand for many tasks, which its `id` tells apart."""
        return " ".join(str(v) for k in ("env.name", "env.id") if (v := self.settings.get(k)))


def read_record(folder: RunFolder) -> Record:
    record = Record(folder, read_summary(folder), dotted(folder.read_config()))
    if not record.task or "seed" not in record.settings:
        raise InputError(f"{folder.path / 'config.yaml'} is damaged: no env or no seed.")
    return record


def own_evals(run: RunFolder) -> list[RunFolder]:
    return [RunFolder(path) for path in sorted(run.path.glob("evals/[!.]*")) if path.is_dir()]


def with_own_evals(runs: Sequence[RunFolder]) -> list[RunFolder]:
    return [*runs, *(folder for run in runs for folder in own_evals(run))]
