"""A hyperparameter search with Optuna. Each trial is an ordinary run, scored on validation."""

import json
import shlex
import sqlite3
import warnings
from collections.abc import Iterator
from typing import Any

import yaml

from rlexp.cli.views.terminal import Display
from rlexp.config.composer import Composer
from rlexp.config.launch import Range, Search
from rlexp.config.overrides import Override
from rlexp.config.planning import plan
from rlexp.config.sweeps import Request
from rlexp.core.errors import InputError, import_extra
from rlexp.core.outputs import OutputFolder
from rlexp.core.task import Task
from rlexp.core.text import dotted
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.identity import digest
from rlexp.experiment.jobs import Job, TrainJob
from rlexp.experiment.launcher import JobResult
from rlexp.experiment.progress import Progress

_WINNER = "best.yaml"
_WARM_UP_SHARE = 0.25  # of a trial's steps, before it may be pruned


def extreme_requests(request: Request, search: Search) -> list[Request]:
    """A job at each end of each range, to be checked before the search starts."""
    ends = [Override(key, v) for key, span in search.space.items() for v in span.extremes()]
    return [Request([*request.overrides, end], [*request.typed, end]) for end in ends]


def check_comparable(search: Search, task: Task) -> None:
    """Raise InputError if the search could raise its score by changing the reward itself."""
    reward_keys = ("reward.", *(f"env.{key}." for key in task.reward_settings))
    for key in search.space if type(task).score is Task.score else ():
        if f"{key}.".startswith(reward_keys):
            raise InputError(
                f"search.space has {key}, but env={task.name} is scored by its return, so the "
                "search would only find the largest reward. Sweep it with -m, and compare the "
                "groups by a metric that the weights do not enter."
            )


class Trials(Display):
    """Gives the launcher its jobs, and reports their progress to Optuna as well as the terminal."""

    def __init__(self, composer: Composer, request: Request, search: Search) -> None:
        super().__init__(search.trials, itemised=True)
        self.optuna = optuna = import_extra("optuna", "search")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.composer, self.request, self.search = composer, request, search
        self.base = plan(composer, request, Catalogue())
        self.outputs = OutputFolder(self.base.study / "experiment")
        self.outputs.check_replaceable([_WINNER])
        self._running: dict[Job, Any] = {}
        self._pruned: set[Job] = set()
        self.base.study.mkdir(parents=True, exist_ok=True)
        space = search.model_dump(include={"space"})
        name = digest([self.base.hash, self.base.config.seed, space])
        self.study = self._open(name)
        while self._is_outdated():
            self.study = self._open(name := digest(name))
        self.study.sampler = optuna.samplers.TPESampler(seed=search.seed + len(self.study.trials))

    def ended_earlier(self) -> list[TrainJob]:
        """The trials that earlier commands scored."""
        catalogue = Catalogue()
        scored = (t for t in self.study.trials if t.state.name in ("COMPLETE", "PRUNED"))
        return [self._plan(trial.params, catalogue) for trial in scored]

    def pending(self) -> Iterator[TrainJob]:
        """First the trials that an earlier command left unfinished, then new ones."""
        for earlier in self.study.get_trials():
            if not earlier.state.is_finished():
                yield self._start(self.optuna.Trial(self.study, earlier._trial_id))
        while len(self.study.trials) < self.search.trials:
            yield self._start(self.study.ask())

    def progressed(self, job: Job, progress: Progress) -> bool:
        super().progressed(job, progress)
        done = progress.steps / progress.total_steps
        if progress.just_validated and done < 1:
            trial = self._running[job]
            with warnings.catch_warnings(action="ignore"):  # a resumed trial reports twice
                trial.report(progress.score, int(done * job.config.train.validations))
            if self.search.prune and done >= _WARM_UP_SHARE and trial.should_prune():
                self._pruned.add(job)
        return job in self._pruned

    def ended(self, job: Job, result: JobResult) -> None:
        trial, states = self._running.pop(job), self.optuna.trial.TrialState
        if result.status == "finished":
            means = job.folder.read_summary().validation
            if means["score"] == means["return"]:  # failing early may raise it, so rank by success
                trial.set_user_attr("success", means["success"])
            self.study.tell(trial, means["score"])
        elif result.status == "failed":
            self.study.tell(trial, state=states.FAIL)
        elif job in self._pruned:
            job.folder.checkpoint("resume").unlink(missing_ok=True)
            summary = job.folder.read_summary()
            summary.pruned = True
            job.folder.write_summary(summary)
            self.study.tell(trial, state=states.PRUNED)
            result = JobResult("pruned")
        super().ended(job, result)

    def write_winner(self) -> str:
        """Write the best trial as an experiment file, and say how to use it."""
        if not (complete := [t for t in self.study.trials if t.state.name == "COMPLETE"]):
            raise InputError("No trial finished. Their log.txt files say why.")
        best = max(complete, key=lambda trial: (trial.user_attrs.get("success", 0), trial.value))
        winner = self._plan(best.params)
        tree = winner.config.dump()
        groups = [{f"override /{key}": winner.choices[key]} for key in ("env", "agent")]
        kept = {key: tree[key] for key in ("env", "agent", "reward", "aug", "train", "init_from")}
        text = yaml.safe_dump({"defaults": groups} | kept, sort_keys=False, allow_unicode=True)
        self.outputs.write({_WINNER: f"# @package _global_\n{text}".encode()})
        flags = [*self.composer.files.flags, "--config-dir", str(winner.study)]
        return (
            f"Best on validation ({best.value:.4g}): {winner.label}\n"
            f"Confirm it on fresh seeds: python -m rlexp -m {shlex.join(flags)} "
            "+experiment=best seed=1,2,3"
        )

    def _open(self, name: str) -> Any:
        # Versions of SQLAlchemy disagree on how to quote a path in a URL, so this opens the file.
        path = self.base.study.absolute() / "search.db"
        opening = {"creator": lambda: sqlite3.connect(path, check_same_thread=False)}
        return self.optuna.create_study(
            storage=self.optuna.storages.RDBStorage("sqlite:///search.db", opening),
            study_name=name,
            direction="maximize",
            pruner=self.optuna.pruners.MedianPruner(n_startup_trials=4),
            load_if_exists=True,
        )

    def _is_outdated(self) -> bool:
        """Whether the study holds scores from before a change to an input."""
        return any(job.status() == "new" for job in self.ended_earlier())

    def _start(self, trial: Any) -> TrainJob:
        present, space = dotted(self.base.config.dump()), self.search.space
        job = self._plan({k: _draw(trial, k, span, present.get(k)) for k, span in space.items()})
        self._running[job] = trial
        return job

    def _plan(self, drawn: dict[str, Any], catalogue: Catalogue | None = None) -> TrainJob:
        changes = [
            Override(key, _value(drawn[key], span)) for key, span in self.search.space.items()
        ]
        request = self.request
        overrides = [*request.overrides, *changes, Override("search", None)]
        trial = Request(overrides, [*request.typed, *changes])
        return plan(self.composer, trial, catalogue or Catalogue())


def _draw(trial: Any, key: str, span: Range, present: Any) -> Any:
    if span.choices:
        return trial.suggest_categorical(key, [json.dumps(choice) for choice in span.choices])
    is_whole = isinstance(span.low if present is None else present, int)
    suggest = trial.suggest_int if is_whole else trial.suggest_float
    return suggest(key, span.low, span.high, log=span.log)


def _value(drawn: Any, span: Range) -> Any:
    if span.choices:
        return json.loads(drawn)
    if isinstance(drawn, int):
        return drawn
    return min(max(float(f"{drawn:.4g}"), span.extremes()[0]), span.extremes()[1])
