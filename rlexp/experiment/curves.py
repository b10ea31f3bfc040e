"""A run's curves, written both to progress.csv and to TensorBoard."""

import time
from collections.abc import Mapping
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.summary.writer.record_writer import RecordWriter

from rlexp.core.text import dotted
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import Row, RunFolder


class Curves:
    """Starts both files afresh from `rows`, so that a resumed run logs no step twice."""

    def __init__(self, folder: RunFolder, config: RunConfig, rows: list[Row]) -> None:
        self.folder, self.rows = folder, list(rows)
        for stale in folder.path.glob("events.out.tfevents.*.rlexp"):
            stale.unlink()
        self._path = folder.path / f"events.out.tfevents.{time.time_ns()}.rlexp"
        self._began = time.time() - (rows[-1]["wall_seconds"] if rows else 0.0)
        # With no experiment declared, TensorBoard shows the keys and scores of all runs.
        name = "/".join(folder.path.absolute().parts[-3:])
        settings = hparams.hparams_pb(_hyperparameters(config), trial_id=name)
        header = [Event(file_version="brain.Event:2"), Event(summary=settings)]
        self._append([*header, *map(self._event, rows)])
        self.flush()

    def add(self, row: Row) -> None:
        self.rows.append(row)
        self._append([self._event(row)])

    def add_scores(self, steps: int, scores: dict[str, float]) -> None:
        """The test results. The HParams tab sorts by tag, so a capital puts a copy first."""
        scores = scores | {f"Results/{tag}": value for tag, value in scores.items()}
        now = {"steps": steps, "wall_seconds": time.time() - self._began}
        self._append([self._event(now | scores)])

    def flush(self) -> None:
        self.folder.write_rows("progress.csv", self.rows or [{"steps": 0, "wall_seconds": 0.0}])

    def _event(self, row: Mapping[str, float]) -> Event:
        values = [Summary.Value(tag=k, simple_value=v) for k, v in row.items() if "/" in k]
        wall_time = self._began + row["wall_seconds"]
        return Event(step=int(row["steps"]), wall_time=wall_time, summary=Summary(value=values))

    def _append(self, events: list[Event]) -> None:
        with self._path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())


def _hyperparameters(config: RunConfig) -> dict[str, Any]:
    return {
        key: value if isinstance(value, int | float | str) else str(value)
        for key, value in dotted(config.dump()).items()
        if value is not None and not key.endswith("_target_")
    }
