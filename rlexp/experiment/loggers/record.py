"""What is sent of a run, and the interface of its record at a service."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, NamedTuple, Self

from rlexp.experiment.folder import Row, RunFolder
from rlexp.experiment.loggers.settings import Logger


class Snapshot(NamedTuple):
    """A run as its folder shows it now."""

    study: str
    group: str
    name: str
    status: str
    command: str
    config: dict[str, Any]
    rows: list[Row]
    results: dict[str, float]  # the test scores, and what the run took
    created_s: float  # since 1970

    @classmethod
    def of(cls, folder: RunFolder, logger: Logger) -> Self:
        # The summary is read first, so a run that counts as finished has all its rows.
        summary, config = folder.read_summary(), folder.read_config()
        has_curves = (folder.path / "progress.csv").is_file()
        best = {f"best/{k}": v for k, v in summary.validation.items() if v is not None}
        costs = {key: getattr(summary, key) for key in ("steps", "wall_seconds", "cpu_seconds")}
        status = folder.status(summary)
        label, variant = summary.label, config.get("variant")
        if variant and f" {variant} " not in f" {label} ":  # it was adopted after training
            label = variant
        return cls(
            study=folder.path.parents[1].name,
            group=logger.group or folder.path.parent.name,
            name=logger.run_name or f"{label} seed={summary.seed}",
            status=status,
            command=summary.command,
            config=config,
            rows=folder.read_curves() if has_curves else [],
            results={} if status == "running" else summary.scores | best | costs,
            created_s=summary.created.timestamp(),
        )


class Record(ABC):
    """One run at one service. Making this object sends nothing."""

    destination: list[str | None]  # a run has one record in each
    place: str  # where the user finds it

    @abstractmethod
    def __init__(self, logger: Any, run: Snapshot, root: Path) -> None: ...

    @abstractmethod
    def exists(self, record_id: str) -> bool:
        """Whether the service still has it."""

    @abstractmethod
    def open(self, run: Snapshot, record_id: str | None) -> str:
        """Continue the record with this id, or start one. Returns its id."""

    @abstractmethod
    def add_rows(self, run: Snapshot) -> None:
        """Send the rows that the record lacks. A resumed run repeats some, which it has."""

    @abstractmethod
    def close(self, run: Snapshot) -> None:
        """Send the results and the status, and return once everything has arrived."""


def curve_values(row: Row) -> dict[str, float]:
    return {key: value for key, value in row.items() if key != "steps"}
