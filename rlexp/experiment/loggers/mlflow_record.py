"""A run's record in MLflow."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param, RunTag

from rlexp.core.text import dotted
from rlexp.experiment.loggers.record import Record, Snapshot, curve_values
from rlexp.experiment.loggers.settings import URL_PASSWORD, Mlflow

_STATUSES = {"finished": "FINISHED", "failed": "FAILED"}  # and KILLED for the others
_STEPS_TAG = "rlexp.steps"  # of the last row that has arrived
_MAX_VALUE_CHARS = 6000


class MlflowRecord(Record):
    def __init__(self, logger: Mlflow, run: Snapshot, root: Path) -> None:
        given = logger.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
        self.logger, self.uri = logger, given or f"sqlite:///{(root / 'mlflow.db').as_posix()}"
        self.experiment = logger.experiment or os.environ.get("MLFLOW_EXPERIMENT_NAME") or run.study
        self.place = URL_PASSWORD.sub("", self.uri)
        self.destination = [given and self.place, self.experiment]  # the default store may move
        self.client = MlflowClient(self.uri)

    def exists(self, record_id: str) -> bool:
        try:
            return self.client.get_run(record_id).info.lifecycle_stage == "active"
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False

    def open(self, run: Snapshot, record_id: str | None) -> str:
        if record_id is None:
            found = self.client.get_experiment_by_name(self.experiment)
            home = found.experiment_id if found else self.client.create_experiment(self.experiment)
            record_id = self.client.create_run(home, int(1000 * run.created_s)).info.run_id
        self.id = record_id
        self.client.update_run(self.id, "RUNNING", run.name)
        self._sent_steps = int(self.client.get_run(self.id).data.tags.get(_STEPS_TAG, -1))
        self._describe(run)
        return self.id

    def add_rows(self, run: Snapshot) -> None:
        if rows := [row for row in run.rows if row["steps"] > self._sent_steps]:
            metrics = [
                metric
                for row in rows
                for metric in _metrics(
                    curve_values(row), row["steps"], run.created_s + row["wall_seconds"]
                )
            ]
            self.client.log_batch(self.id, metrics)
            self.client.set_tag(self.id, _STEPS_TAG, steps := int(rows[-1]["steps"]))
            self._sent_steps = steps

    def close(self, run: Snapshot) -> None:
        self._describe(run)
        # MLflow keeps one series for a name, so a curve is not given a result as its last point.
        curves = {key for row in run.rows for key in curve_values(row)}
        results = {key: value for key, value in run.results.items() if key not in curves}
        self.client.log_batch(self.id, _metrics(results, run.results.get("steps", 0), time.time()))
        self.client.set_terminated(self.id, _STATUSES.get(run.status, "KILLED"))

    def _describe(self, run: Snapshot) -> None:
        """MLflow cannot change a parameter, so a tag of its name gives any later value."""
        stored = self.client.get_run(self.id).data
        config = {_legal(k): str(v)[:_MAX_VALUE_CHARS] for k, v in dotted(run.config).items()}
        shown = stored.params | stored.tags
        changed = {key: value for key, value in config.items() if shown.get(key, value) != value}
        tags = {"group": run.group, "status": run.status, "command": run.command}
        tags |= changed | {_legal(key): value for key, value in self.logger.tags.items()}
        self.client.log_batch(
            self.id,
            params=[Param(key, value) for key, value in config.items() if key not in stored.params],
            tags=[RunTag(key, value[:_MAX_VALUE_CHARS]) for key, value in tags.items()],
        )


def _metrics(values: Mapping[str, float], steps: float, time_s: float) -> list[Metric]:
    return [Metric(_legal(k), v, int(1000 * time_s), int(steps)) for k, v in values.items()]


def _legal(name: str) -> str:
    return re.sub(r"[^\w./ -]", "_", name)
