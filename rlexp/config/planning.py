"""From a command line to checked jobs: sweeps, an experiment's variants, and labels."""

import shlex
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any

from pydantic import Field

from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, check_job_count, expand, parse, spell
from rlexp.core.errors import InputError, suggest
from rlexp.core.settings import Count, Positive, Settings, absolute
from rlexp.core.task import RIVAL, SELF
from rlexp.core.validation import UnknownKeyError, validate
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import RunConfig, build_config
from rlexp.experiment.folder import find_run
from rlexp.experiment.jobs import STALL_S, Job, TrainJob
from rlexp.experiment.search import Search
from rlexp.experiment.watchdog import Activity, doing

MOST_WORKERS = 1024
_UNLABELLED = {*RunConfig.model_fields, "experiment", "train.checkpoint_s"} - {"reward", "aug"}


class Evals(Settings):
    """What `eval -m` does to an experiment's runs, before their report."""

    overrides: tuple[str, ...]
    variants: tuple[str, ...] | None = None  # by default all


class Launch(Settings):
    """The keys that steer the launcher, and are no part of a run."""

    jobs: Annotated[Count, Field(le=MOST_WORKERS)] | None = None
    """How many jobs run at once; null for as many as cores and memory allow."""
    dry_run: bool = False
    """Check and list the jobs, and run none."""
    stall_s: Positive | None = STALL_S
    """A job that makes no progress for this many seconds is ended; null for never."""
    variants: dict[str, list[str] | None] = Field(default_factory=dict)
    search: Search | None = None
    evals: tuple[Evals, ...] = ()
    tournament: tuple[str, ...] | None = None
    """After a sweep of Pong, its runs play each other and these scripts."""


@dataclass(frozen=True)
class Request:
    """One job, as yet unchecked."""

    overrides: list[Override]
    typed: list[Override]  # those that the user typed or that a sweep varies

    def __str__(self) -> str:
        return " ".join(map(str, self.typed))


@dataclass(frozen=True)
class Invalid:
    request: str
    error: InputError


def command_line(composer: Composer, words: Sequence[str], overrides: Sequence[Override]) -> str:
    folders = [word for folder in composer.config_dirs for word in ("--config-dir", folder)]
    kept = [
        str(o) for o in overrides if not o.key.startswith(("jobs", "dry_run", "stall_s", "search."))
    ]
    return shlex.join(["python", "-m", "rlexp", *words, *folders, *kept])


def launch_settings(tree: dict[str, Any]) -> Launch:
    return validate(Launch, {key: tree[key] for key in Launch.model_fields if key in tree})


def run_config(tree: dict[str, Any]) -> RunConfig:
    return build_config({k: v for k, v in tree.items() if k not in Launch.model_fields})


def list_requests(composer: Composer, sweeps: list[list[Override]]) -> tuple[list[Request], Launch]:
    """Each combination of the command's sweeps, an experiment's sweeps and its variants.

    The command line wins over a variant, and a variant over the rest of its experiment.
    """
    requests = []
    for typed in expand(sweeps):
        # The variants may choose another task or agent, so their keys cannot be checked yet.
        stall_s = next((o.value for o in typed if o.key == "stall_s"), STALL_S)
        limit_s = stall_s if isinstance(stall_s, int | float) else None  # it is checked later
        with doing(Activity(f"Checking {Request(typed, typed)}", stall_s=limit_s)):
            study = composer.compose(typed)
        launch = launch_settings(study.tree)
        shared = [parse(f"{key}={_as_sweep(values)}") for key, values in study.sweeps.items()]
        for name, changes in _variants(launch, study.tree).items():
            own = [parse(text) for text in changes]
            own += [] if name is None else [[Override("variant", name)]]
            free = {sweep[0].key for sweep in shared + own if len(sweep) > 1} | {"variant"}
            free |= {override.key for override in typed}
            for overrides in expand([*shared, *own, *([override] for override in typed)]):
                requests.append(Request(overrides, [o for o in overrides if o.key in free]))
            check_job_count(len(requests))
    return requests, launch


def plan(
    composer: Composer, request: Request, catalogue: Catalogue,
    checked: dict[str, TrainJob] | None = None,
) -> TrainJob:  # fmt: skip
    """Seeds share their checks and hashes, which read every track file, through `checked`."""
    composition = composer.compose(request.overrides)
    config = run_config(composition.tree)
    # A folder that holds one run now may hold this one too in a moment.
    places = {config.init_from, *config.env.players()} - {None, SELF, RIVAL}
    exact = {place: str(find_run(place).path) for place in places if place}
    config = run_config(_with_exact_paths("", composition.tree, exact)) if exact else config
    names = [composition.choices["env"], composition.choices["agent"]]
    words = [config.variant] if config.variant else names
    words += [label_of(o) for o in request.typed if is_labelled(o, config)]
    # With a variant's own overrides, so that it holds after the experiment file is edited.
    overrides = [Override(o.key, _with_exact_paths(*o, exact)) for o in request.overrides]
    command = command_line(composer, [], overrides)
    own = (config, " ".join(words), command, composition.choices)
    checked = {} if checked is None else checked
    if (seedless := repr(composition.tree | {"seed": 0})) not in checked:
        stall_s = launch_settings(composition.tree).stall_s
        checked[seedless] = TrainJob(
            *own, catalogue, stall_s=stall_s, yaml_files=composer.own_files()
        )
    job = copy(checked[seedless])
    job.config, job.label, job.command, job.choices = own
    job.place(catalogue)
    return job


def _with_exact_paths(key: str, value: Any, exact: dict[str, str]) -> Any:
    """The value of a dotted key, with the runs that it names spelled out."""
    if isinstance(value, dict):
        return {k: _with_exact_paths(f"{key}.{k}".lstrip("."), v, exact) for k, v in value.items()}
    if isinstance(value, list):
        return [_with_exact_paths(key, item, exact) for item in value]
    names_runs = key == "init_from" or (key.startswith("env.") and key != "env.name")
    return exact.get(absolute(value), value) if names_runs and isinstance(value, str) else value


def plan_all(
    composer: Composer, requests: list[Request], stall_s: float | None = STALL_S
) -> tuple[list[TrainJob], list[Invalid]]:
    jobs: dict[tuple[Any, ...], TrainJob] = {}
    checked: dict[str, TrainJob] = {}
    invalid, catalogue = [], Catalogue()
    for request in requests:
        try:
            with doing(Activity(f"Checking {request}", stall_s=stall_s)):
                job = plan(composer, request, catalogue, checked)
        except InputError as error:
            invalid.append(Invalid(str(request), error))
            continue
        identity = (job.study, job.settings_digest, job.config.seed)
        twin = jobs.setdefault(identity, job)
        if twin.suite_keys != job.suite_keys:
            problem = "It differs from another job only in how it is tested. Use eval -m for that."
            invalid.append(Invalid(str(request), InputError(problem)))
        elif twin is not job:
            if job.config.variant and job.config.variant == job.config.baseline:
                jobs[identity], twin, job = job, job, twin
            print(f"{job.title} is the same as {twin.title}, which stands for both.")
    return list(jobs.values()), invalid


def refusal(invalid: list[Invalid], valid: Sequence[Job]) -> InputError:
    """One message for a sweep that cannot start."""
    error = invalid[0].error
    if not valid:
        return error
    message = f"{len(invalid)} of the jobs cannot run, so none was started. "
    message += f"{invalid[0].request}: {error}"
    if isinstance(error, UnknownKeyError) and error.key.startswith(("agent.", "env.")):
        message += f" Only some jobs have {error.key}: set it in an experiment's `variants`."
    return InputError(message)


def is_labelled(override: Override, config: RunConfig) -> bool:
    tests = {f"env.{key}" for key in config.env.test_settings}
    steers_launcher = override.key.split(".")[0] in Launch.model_fields
    return not steers_launcher and override.key not in _UNLABELLED | tests


def label_of(override: Override) -> str:
    def word(value: Any) -> str:
        if isinstance(value, list):
            return "+".join(map(word, value))
        return PurePath(value).name if isinstance(value, str) else spell(value)

    short_key = override.key.replace("/", ".").removeprefix("agent.").removeprefix("env.")
    return word(override.value) if short_key == "aug" else f"{short_key}={word(override.value)}"


def _as_sweep(values: Any) -> str:
    """hydra.sweeper.params holds a sweep as text; a YAML list is taken as one too."""
    return ",".join(map(spell, values)) if isinstance(values, list) else str(values)


def _variants(launch: Launch, tree: dict[str, Any]) -> dict[str | None, list[str]]:
    variants: dict[str | None, list[str]] = {k: v or [] for k, v in launch.variants.items()}
    for key in ("baseline", "variant"):
        name = tree.get(key)
        if variants and name is not None and str(name) not in variants:
            advice = suggest(str(name), launch.variants)
            raise InputError(f"{key}={name} is not one of the variants. {advice}")
    if variants and tree.get("variant") is not None:
        return {str(tree["variant"]): variants[str(tree["variant"])]}
    return variants or {None: []}
