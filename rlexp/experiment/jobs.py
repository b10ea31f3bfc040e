"""Checked units of work. Planning one is quick, and loads neither torch nor rlexp's simulators."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import InitVar, dataclass, field
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from rlexp.core.errors import InputError
from rlexp.core.inputs import Digests, describe_keys, portable
from rlexp.core.outputs import OutputFolder
from rlexp.core.text import folder_name, listed, slug
from rlexp.experiment import identity
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import RunConfig
from rlexp.experiment.continuation import Start
from rlexp.experiment.folder import RunFolder
from rlexp.experiment.identity import Inputs, digest
from rlexp.experiment.loggers.settings import Logger
from rlexp.experiment.merges import Merges
from rlexp.experiment.progress import Progress
from rlexp.experiment.rollout_digest import MIN_ROLLOUT_STEPS
from rlexp.experiment.saved_agent import SavedAgent, load_players

Notify = Callable[[Progress], object]
STALL_S = 600.0
_EVAL_FILES = ("summary.json", "config.yaml", "episodes.csv")


@dataclass(eq=False)
class Job(ABC):
    config: RunConfig
    label: str
    command: str  # the command line that reproduces it
    choices: dict[str, str]  # the config groups that it was composed from
    catalogue: InitVar[Catalogue]
    cores: int = field(default=1, kw_only=True)  # that it may use
    stall_s: float | None = field(default=STALL_S, kw_only=True)

    def __post_init__(self, catalogue: Catalogue) -> None:
        suites = self.config.chosen_suites()
        self.suite_keys = {suite.name: identity.suite_key(self.config, suite) for suite in suites}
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
    def change_notice(self) -> str:
        """What has changed since the run was trained, if anything, as a sentence."""

    def memory_bytes(self) -> int:
        return 0

    def heavy_modules(self) -> tuple[str, ...]:
        return self.config.env.heavy_modules


@dataclass(eq=False)
class TrainJob(Job):
    """Call `place` before any other method. Until then, a job can be copied for another seed."""

    yaml_files: dict[Path, str] = field(default_factory=dict, kw_only=True)  # the user's own
    logger: Logger | None = field(default=None, kw_only=True)

    def __post_init__(self, catalogue: Catalogue) -> None:
        config = self.config
        config.check_training()
        self.settings_digest, self.inputs = self._as_planned = self._identify()
        super().__post_init__(catalogue)
        load_players(config.env.players(), config.env, None)
        if start := Start.of(config):
            start.saved.check_starts(config)
        self.study = Path(config.root).expanduser() / folder_name(config.name or config.env.name)
        check_writable(self.study, f"root={config.root}")
        stored = catalogue.summaries(self.study)
        behaviour = catalogue.behaviour(config.env, stored, self.declared())
        self.inputs = self.inputs | {"task": self.inputs["task"] | behaviour}

    def place(self, catalogue: Catalogue) -> None:
        """Find its stored run, or else give it a hash that no outdated run has."""
        declared = self.declared()
        # How far a rollout gets depends on the clock, and the names of data files do not count.
        stable = {
            key: value
            for key, value in declared.items()
            if not key.startswith(("behaviour:", "data:")) or key.endswith(f"/{MIN_ROLLOUT_STEPS}")
        }
        new_hash = digest([self.settings_digest, sorted(stable.values())])
        self.hash, self._stored, self._changes = catalogue.place(
            self.study, self.label, self.settings_digest, self.config.seed, declared, new_hash
        )
        if self._stored is not None:
            self._check_stored(self._stored)
        elif self._changes:
            gone = catalogue.deleted_inputs(self.study, self.settings_digest)
            self.inputs = {side: gone[side] | own for side, own in self.inputs.items()}

    def declared(self) -> Digests:
        return self.inputs["agent"] | self.inputs["task"]

    def change_notice(self) -> str:
        if not self._changes:
            return ""
        if self._changes == ["format:"]:
            return "Its earlier runs are from 0.1.0, which recorded few inputs. It trains afresh."
        changed = listed(describe_keys(self._changes))
        return f"Changed since its earlier runs: {changed}. It trains afresh, and they are kept."

    @property
    def folder(self) -> RunFolder:
        """Seeds with one hash share a parent folder, whichever label it first got."""
        if self._stored:
            return self._stored
        names = os.listdir(self.study) if self.study.is_dir() else []  # noqa: PTH208
        matching = [name for name in names if name.endswith(f"-{self.hash}")]
        name = min(matching, default=f"{slug(self.label)}-{self.hash}")
        return RunFolder(self.study / name / f"seed{self.config.seed}")

    @property
    def title(self) -> str:
        return f"{self.label} seed={self.config.seed}"

    def claim_folder(self) -> RunFolder:
        """Create its folder. Launchers that start together agree on the name."""
        self.study.mkdir(parents=True, exist_ok=True)
        with FileLock(self.study / ".lock"):
            self.folder.path.mkdir(parents=True, exist_ok=True)
            return self.folder

    def status(self) -> str:
        folder = self.folder
        has_episodes = (folder.path / "episodes.csv").is_file()
        if not folder.has_summary() and not has_episodes:
            return "new"
        try:
            summary = folder.read_summary()
        except InputError:
            return "damaged"
        is_scored = has_episodes and self.suite_keys.items() <= summary.suite_keys.items()
        status = folder.status(summary)
        return "to score" if status == "finished" and not is_scored else status

    def adopt(self) -> None:
        """Give a finished run this job's variant name; another command may have trained it."""
        self.folder.checkpoint("resume").unlink(missing_ok=True)  # if killed as it finished
        names = {"variant": self.config.variant, "baseline": self.config.baseline}
        if self.config.variant and not names.items() <= (now := self.folder.read_config()).items():
            self.folder.write_config(now | names)

    def memory_bytes(self) -> int:
        return self.config.memory_bytes()

    def heavy_modules(self) -> tuple[str, ...]:
        return (*super().heavy_modules(), *self.config.agent.heavy_modules)

    def check_unchanged(self) -> None:
        """Raise InputError if an input has changed since the job was given its hash."""
        is_same = self._identify() == self._as_planned
        if is_same and self.status() not in ("new", "to score"):
            is_same = not Catalogue().changes(self.folder.read_summary(), self.declared())
        if not is_same:
            raise InputError(
                "Its code or data changed while it waited, so its result would be filed under "
                "the wrong hash. Give the command again."
            )

    def _identify(self) -> tuple[str, Inputs]:
        return identity.settings_digest(self.config), identity.declared_inputs(self.config)

    def _check_stored(self, folder: RunFolder) -> None:
        if self.status() == "to score" and not folder.checkpoint("best").is_file():
            has_episodes = (folder.path / "episodes.csv").is_file()
            purpose = "these test settings need" if has_episodes else "its lost episodes.csv needs"
            raise InputError(
                f"{folder.checkpoint('best')} is missing, so the run cannot be scored again, as "
                f"{purpose}. Its results are kept. Restore the file, or move the run's folder "
                "away to train it afresh."
            )


@dataclass(eq=False)
class EvalJob(Job):
    run: RunFolder
    checkpoint: Literal["best", "last"]
    overrides: dict[str, Any]  # how its config differs from the run's
    record: bool
    out: Path | None
    presets: list[dict[str, Any]]  # what the groups among the overrides held

    def __post_init__(self, catalogue: Catalogue) -> None:
        SavedAgent.open(self.run.path, self.checkpoint).check_fits(self.config.env)
        super().__post_init__(catalogue)
        self.changes = self._changes_since_training(catalogue)
        # A config group or the task's code may be edited later, so their content counts.
        conditions = [self.presets, identity.code_inputs(self.config.env), self.changes]
        self.suite_keys = {name: digest([key, conditions]) for name, key in self.suite_keys.items()}
        check_writable(self.folder.path, f"out={self.folder.path}")
        if (self.folder.path / "checkpoints").exists() and self.folder.has_summary():
            raise InputError(f"out={self.folder.path} already holds a run. Choose another folder.")
        self.outputs().check_replaceable(
            (*_EVAL_FILES, "sketches.npz", *["steps.csv"] * self.record)
        )

    @property
    def folder(self) -> RunFolder:
        overrides = portable(self.overrides, Path.cwd())
        key = digest([overrides, self.suite_keys, self.checkpoint, self.record], 6)
        return RunFolder(self.out or self.run.path / "evals" / f"{slug(self.label)}-{key}")

    @property
    def title(self) -> str:
        return f"{'/'.join(self.run.path.absolute().parts[-2:])} {self.label}"

    def outputs(self) -> OutputFolder:
        outputs = OutputFolder(self.folder.path)
        with suppress(InputError):  # 0.1.0 wrote no manifest with its evals
            if not outputs.has_manifest and self.folder.read_summary().is_eval:
                outputs.adopt([*_EVAL_FILES, "steps.csv"])
        return outputs

    def status(self) -> str:
        return "new"  # scoring takes seconds, and the run may have trained on since

    def change_notice(self) -> str:
        changed = listed(describe_keys(list(self.changes)))
        return changed and f"Changed since training: {changed}. This scores today's task and code."

    def _changes_since_training(self, catalogue: Catalogue) -> Digests:
        """The inputs that differ, with their values today. rlexp's own learners do not count."""
        summary, task = self.run.read_summary(), self.config.env
        declared = catalogue.behaviour(task, [summary], {})
        with suppress(InputError):  # a saved agent can be scored without its training files
            declared = declared | identity.data_inputs(task)
        today = catalogue.current_inputs(summary, declared)
        changed = Merges([self.run]).conflicts(summary.all_inputs, today)
        of_task = summary.inputs.get("task", {})
        return {k: str(today[k]) for k in changed if k in of_task or not k.startswith("rlexp:")}


def check_writable(folder: Path, typed: str) -> None:
    present = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not present.is_dir() or not os.access(present, os.W_OK):
        raise InputError(f"{typed}: {present} is not a folder that can be written. Choose another.")
