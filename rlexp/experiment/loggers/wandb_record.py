"""A run's record in Weights & Biases."""

import os
import secrets
import shutil
from pathlib import Path

import wandb

from rlexp.experiment.loggers.record import Record, Snapshot, curve_values
from rlexp.experiment.loggers.settings import NOT_IN_WANDB_PROJECTS, Wandb

_EXIT_CODES = {"failed": 1, "interrupted": 255}  # which W&B shows as failed and killed
# W&B would otherwise describe this process, which is not the one that trains.
_ONLY_WHAT_IS_LOGGED = {
    "console": "off", "disable_code": True, "disable_git": True, "x_disable_meta": True,
    "x_disable_stats": True, "x_disable_machine_info": True, "x_save_requirements": False,
}  # fmt: skip


class WandbRecord(Record):
    def __init__(self, logger: Wandb, run: Snapshot, root: Path) -> None:
        study = NOT_IN_WANDB_PROJECTS.sub("_", run.study)
        self.logger, usual = logger, wandb.setup().settings
        self.project = logger.project or usual.project or study
        self.entity = logger.entity or usual.entity
        self.mode = logger.mode or usual.mode
        if self.mode == "disabled":
            raise RuntimeError("W&B is disabled. Give logger.mode=online or offline.")
        self.folder = Path(os.environ.get("WANDB_DIR") or root)
        self.destination = [usual.base_url, self.entity, self.project]
        is_offline = self.mode in ("offline", "dryrun")
        self.place = f"{self.folder / 'wandb'}" if is_offline else f"the project {self.project}"

    def exists(self, record_id: str) -> bool:
        return True  # `open` keeps an id that the service has never seen

    def open(self, run: Snapshot, record_id: str | None) -> str:
        self.run = wandb.init(
            id=record_id or secrets.token_hex(6), resume="allow", reinit="create_new",
            project=self.project, entity=self.entity, mode=self.mode, dir=self.folder.absolute(),
            group=run.group, name=run.name, tags=self.logger.tags or None, notes=run.command,
            settings=_ONLY_WHAT_IS_LOGGED,
        )  # fmt: skip
        # Offline this is 0, as W&B cannot resume there, and the whole record is written anew.
        self._next_step = self.run.step
        self.run.config.update(run.config, allow_val_change=True)
        return self.run.id

    def add_rows(self, run: Snapshot) -> None:
        for row in run.rows:
            if row["steps"] >= self._next_step:
                self.run.log(curve_values(row), step=int(row["steps"]), commit=True)
                self._next_step = int(row["steps"]) + 1

    def close(self, run: Snapshot) -> None:
        self.run.config.update(run.config, allow_val_change=True)
        self.run.summary.update({**run.results, "status": run.status})
        own, record_id = Path(self.run.dir).parent, self.run.id
        self.run.finish(_EXIT_CODES.get(run.status, 0))
        # Synced after this one, an earlier and shorter copy would replace it.
        for earlier in own.parent.glob(f"offline-run-*-{record_id}"):
            if earlier != own:
                shutil.rmtree(earlier)
