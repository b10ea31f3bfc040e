"""Checked units of work. Planning one is quick, and loads neither torch nor a simulator."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from rlexp.core.errors import InputError
from rlexp.core.sources import code_digest
from rlexp.core.task import RIVAL
from rlexp.core.text import folder_name, slug
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import RunFolder, claim, locate
from rlexp.experiment.identity import digest, run_hash, suite_key
from rlexp.experiment.progress import Progress, Stop
from rlexp.experiment.saved import SavedAgent, load_players

Notify = Callable[[Progress], None]


@dataclass(eq=False)
class Job(ABC):
    config: RunConfig
    label: str
    command: str  # reproduces it
    choices: dict[str, str]  # the config groups that it was composed from
    cores: int = field(default=1, kw_only=True)  # that its launcher leaves to it

    def __post_init__(self) -> None:
        suites = self.config.chosen_suites()
        self.suite_keys = {suite.name: suite_key(self.config, suite) for suite in suites}
        load_players({name for suite in suites for name in suite.players}, self.config.env, None)

    @property
    @abstractmethod
    def folder(self) -> RunFolder: ...

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def status(self) -> str:
        """`finished` if there is nothing to do, else the state that it was left in."""

    @abstractmethod
    def execute(self, notify: Notify, stop: Stop) -> None: ...

    def claim_folder(self) -> RunFolder:
        self.folder.path.mkdir(parents=True, exist_ok=True)
        return self.folder

    def memory_bytes(self) -> int:
        return 0

    def heavy_modules(self) -> tuple[str, ...]:
        return self.config.env.heavy_modules


@dataclass(eq=False)
class TrainJob(Job):
    has_rival: ClassVar[bool] = False

    def __post_init__(self) -> None:
        config = self.config
        if RIVAL in config.env.players() and not self.has_rival:
            raise InputError(f"There is a {RIVAL} only in a duel: python -m rlexp duel q dqn")
        config.check_training()
        self.hash = self._planned_hash = run_hash(config)
        super().__post_init__()
        load_players(config.env.players(), config.env, None)
        if config.init_from:
            SavedAgent.open(config.init_from).check_starts(config)
        self.study = Path(config.root).expanduser() / folder_name(config.name or config.env.name)
        check_writable(self.study, f"root={config.root}")

    @property
    def folder(self) -> RunFolder:
        return locate(self.study, slug(self.label), self.hash, self.config.seed)

    @property
    def title(self) -> str:
        return f"{self.label} seed={self.config.seed}"

    def claim_folder(self) -> RunFolder:
        return claim(self.study, slug(self.label), self.hash, self.config.seed)

    def status(self) -> str:
        folder = self.folder
        if not folder.has_summary():
            return "new"
        try:
            summary = folder.read_summary()
        except InputError:
            return "damaged"
        if summary["status"] == "running" and not folder.is_busy():
            return "interrupted"
        scored = {name: suite["key"] for name, suite in summary.get("suite_details", {}).items()}
        if summary["status"] == "finished" and not self.suite_keys.items() <= scored.items():
            return "to score"
        return summary["status"]

    def adopt(self) -> None:
        """Take a finished run into this study, though another command may have trained it."""
        self.folder.checkpoint("resume").unlink(missing_ok=True)  # if killed as it finished
        stored = self.folder.read_config()
        names = {"variant": self.config.variant, "baseline": self.config.baseline}
        if self.config.variant and not names.items() <= stored.items():
            self.folder.write_config(stored | names)

    def memory_bytes(self) -> int:
        return self.config.memory_bytes()

    def heavy_modules(self) -> tuple[str, ...]:
        return (*super().heavy_modules(), *self.config.agent.heavy_modules)

    def execute(self, notify: Notify, stop: Stop) -> None:
        from rlexp.experiment.run import run

        if run_hash(self.config) != self._planned_hash:
            raise InputError(
                "Its code or data changed while it waited, so its result would be filed under "
                "the wrong hash. Give the command again."
            )
        run(self, notify, stop)


@dataclass(eq=False)
class EvalJob(Job):
    run: RunFolder
    checkpoint: Literal["best", "last"]
    overrides: dict[str, Any]  # how its config differs from the run's
    record: bool
    out: Path | None
    presets: list[dict[str, Any]]  # what the groups among the overrides held

    def __post_init__(self) -> None:
        SavedAgent.open(self.run.path, self.checkpoint).check_fits(self.config.env)
        super().__post_init__()
        # A group's name, and the task's, may stand for something else tomorrow.
        conditions = [self.presets, code_digest(*self.config.env.modules())]
        self.suite_keys = {name: digest([key, conditions]) for name, key in self.suite_keys.items()}
        folder = self.folder
        check_writable(folder.path, f"out={folder.path}")
        theirs = [
            n for n in ("checkpoints", "config.yaml", "episodes.csv") if (folder.path / n).exists()
        ]
        if folder.has_summary():
            theirs = [] if "run" in folder.read_summary() else ["summary.json"]
        if theirs:
            raise InputError(f"out={folder.path} already holds {theirs[0]}. Choose another folder.")

    @property
    def folder(self) -> RunFolder:
        identity = digest([self.overrides, self.suite_keys, self.checkpoint, self.record], 6)
        return RunFolder(self.out or self.run.path / "evals" / f"{slug(self.label)}-{identity}")

    @property
    def title(self) -> str:
        return f"{'/'.join(self.run.path.absolute().parts[-2:])} {self.label}"

    def status(self) -> str:
        return "new"  # scoring takes seconds, and the run may have trained on since

    def execute(self, notify: Notify, stop: Stop) -> None:
        from rlexp.experiment.scoring import evaluate_again

        evaluate_again(self)


def check_writable(folder: Path, typed: str) -> None:
    present = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not present.is_dir() or not os.access(present, os.W_OK):
        raise InputError(f"{typed}: {present} is not a folder that can be written. Choose another.")
