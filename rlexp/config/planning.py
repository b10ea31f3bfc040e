"""From requests to checked jobs, with their labels and the commands that repeat them."""

import re
import shlex
from collections.abc import Sequence
from copy import copy
from pathlib import PurePath
from typing import Any, NamedTuple

from rlexp.config.composer import Composer, own_keys
from rlexp.config.interpolation import needs_resolving
from rlexp.config.launch import JobOptions, Launch
from rlexp.config.overrides import Override, format_value
from rlexp.config.sweeps import Request, launch_settings
from rlexp.core.agent import Tree
from rlexp.core.commands import Command
from rlexp.core.errors import InputError
from rlexp.core.settings import absolute
from rlexp.core.task import Task
from rlexp.core.text import dotted
from rlexp.core.validation import UnknownKeyError
from rlexp.experiment.catalogue import Catalogue
from rlexp.experiment.config import RunConfig, build_config, plugin_class
from rlexp.experiment.folder import find_group, find_run, find_start
from rlexp.experiment.jobs import STALL_S, Job, TrainJob
from rlexp.experiment.loggers.settings import build_logger
from rlexp.experiment.watchdog import Activity, report_activity

_UNLABELLED = {*RunConfig.model_fields, "experiment", "train.checkpoint_s"} - {"reward", "aug"}
_NOT_REPEATED = (
    *JobOptions.model_fields,
    "search.",
    "logger",
    "view",
    "hydra/launcher",
    "hydra.launcher",
)


class Invalid(NamedTuple):
    request: str
    error: InputError


def command_line(composer: Composer, words: Sequence[str], overrides: Sequence[Override]) -> str:
    kept = [str(override) for override in overrides if not override.key.startswith(_NOT_REPEATED)]
    return shlex.join(["python", "-m", "rlexp", *words, *composer.files.flags, *kept])


def follow_ups(tree: Tree) -> dict[str, Command]:
    """The task's own commands that the config names, to be run after its sweep."""
    keys = tree.keys() - RunConfig.model_fields.keys() - Launch.model_fields.keys()
    commands = plugin_class(Task, tree, "env").commands if keys else {}
    return {key: commands[key] for key in keys if key in commands and commands[key].follows_sweeps}


def run_config(tree: Tree) -> RunConfig:
    others = {*Launch.model_fields, *follow_ups(tree)}
    return build_config({key: value for key, value in tree.items() if key not in others})


def plan(
    composer: Composer, request: Request, catalogue: Catalogue,
    checked: dict[str, TrainJob] | None = None,
) -> TrainJob:  # fmt: skip
    """`checked` lets the seeds of a config share its checks and hashes, which read every track."""
    tree, choices, *_ = composer.compose(request.overrides, request.number)
    config = run_config(tree)
    # Name each run by its own folder, since the one around it may soon hold this job's run too.
    exact = {place: str(find_run(place).path) for place in config.env.saved_players()}
    if start := config.init_from:
        run = find_start(start, config.seed)
        exact[start] = str(find_group(start) or run.path)
    config = run_config(_with_exact_paths("", tree, exact)) if exact else config
    choices = {"env": config.env.name, "agent": config.agent.name} | choices
    typed = {override.key for override in request.typed}
    words = [choices[group] for group in ("env", "agent") if group in typed or not config.variant]
    words += [config.variant] if config.variant else []
    words += [label_of(_resolved(o, tree)) for o in request.typed if is_labelled(o, config)]
    # The command spells out a variant's overrides, in case the experiment file is edited later.
    # `agent.lr=${lr}` stays as typed, or the `+lr=` beside it would be refused as unused.
    resolved = (o if own_keys(o.value) else _resolved(o, tree) for o in request.overrides)
    overrides = [o._replace(value=_with_exact_paths(o.key, o.value, exact)) for o in resolved]
    own = (config, " ".join(dict.fromkeys(words)), command_line(composer, [], overrides), choices)
    checked = {} if checked is None else checked
    if (seedless := repr(tree | {"seed": 0})) not in checked:
        stall_s, yaml_files = launch_settings(tree).stall_s, composer.files.own_files()
        checked[seedless] = TrainJob(*own, catalogue, stall_s=stall_s, yaml_files=yaml_files)
    job = copy(checked[seedless])
    job.config, job.label, job.command, job.choices = own
    job.logger = build_logger(tree.get("logger"))
    job.place(catalogue)
    return job


def _resolved(override: Override, tree: Tree) -> Override:
    """`${now:}` and `${hydra:job.num}` would stand for something else in a later command."""
    if not needs_resolving(override.value):
        return override
    return override._replace(value=dotted(tree).get(override.key, override.value))


def _with_exact_paths(key: str, value: Any, exact: dict[str, str]) -> Any:
    """The value of a dotted key, with each run that it names replaced by that run's own folder."""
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
            with report_activity(Activity(f"Checking {request}", stall_s=stall_s)):
                job = plan(composer, request, catalogue, checked)
        except InputError as error:
            invalid.append(Invalid(str(request), error))
            continue
        identity = (job.study, job.settings_digest, job.config.seed)
        duplicate = jobs.setdefault(identity, job)
        if duplicate.suite_keys != job.suite_keys:
            problem = "It differs from another job only in how it is tested. Use eval -m for that."
            invalid.append(Invalid(str(request), InputError(problem)))
        elif duplicate.logger != job.logger and duplicate.label == job.label:
            problem = "It differs from another job only in its logger. Give a command for each."
            invalid.append(Invalid(str(request), InputError(problem)))
        elif duplicate is not job:
            if job.config.variant and job.config.variant == job.config.baseline:
                jobs[identity], duplicate, job = job, job, duplicate
            print(f"{job.title} is the same as {duplicate.title}, which stands for both.")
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
    steers_launcher = re.split("[./]", override.key)[0] in (*Launch.model_fields, "hydra")
    is_unlabelled = override.key in _UNLABELLED | tests and not isinstance(override.value, dict)
    return not steers_launcher and not is_unlabelled


def label_of(override: Override) -> str:
    def word(value: Any) -> str:
        if isinstance(value, list):
            return "+".join(map(word, value))
        return PurePath(value).name if isinstance(value, str) else format_value(value)

    short_key = override.key.replace("/", ".").removeprefix("agent.").removeprefix("env.")
    if override.prefix == "~":
        return f"no {short_key}"
    return word(override.value) if short_key == "aug" else f"{short_key}={word(override.value)}"
