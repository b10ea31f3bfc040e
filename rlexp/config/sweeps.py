"""Expands a command line, an experiment's sweeps and its variants into one request for each job."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rlexp.config.composer import Composer
from rlexp.config.launch import Launch
from rlexp.config.overrides import MAX_JOBS, Override, format_value, parse
from rlexp.config.search_path import without_hydra
from rlexp.core import recorder
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, suggest
from rlexp.core.text import dotted
from rlexp.core.validation import validate


@dataclass(frozen=True)
class Request:
    """One job, as yet unchecked."""

    overrides: list[Override]
    typed: list[Override]  # those that the user typed or that a sweep varies
    number: int = 0  # its place in the sweep

    def __str__(self) -> str:
        return " ".join(map(str, self.typed))


def launch_settings(tree: Tree) -> Launch:
    return validate(Launch, {key: tree[key] for key in Launch.model_fields if key in tree})


def expand(sweeps: Sequence[list[Override]]) -> list[list[Override]]:
    """Every combination. Of two sweeps of one key the later holds, but dictionaries merge."""
    by_key: dict[object, list[Override]] = {}
    for place, sweep in enumerate(sweeps):
        key = place if isinstance(sweep[0].value, dict) else sweep[0].key
        by_key.pop(key, None)
        by_key[key] = sweep
    combinations = list(itertools.islice(itertools.product(*by_key.values()), MAX_JOBS + 1))
    _check_job_count(len(combinations))
    return [list(combination) for combination in combinations]


def list_requests(composer: Composer, sweeps: list[list[Override]]) -> tuple[list[Request], Launch]:
    """The command line wins over a variant, and a variant over the rest of its experiment."""
    requests: list[Request] = []
    options_of = composer.files.options
    appended = [sweep[0].key for sweep in sweeps if str(sweep[0]).startswith("+")]
    for group in (key for key in appended if appended.count(key) > 1 and options_of(key)):
        raise InputError(f"+{group}= is given twice. To use both, write +{group}=[a,b].")
    for typed in expand(sweeps):
        # The variants may choose another task or agent, so nothing else can be checked yet.
        study = composer.compose_keys(typed, {*Launch.model_fields, "variant", "baseline"})
        launch = launch_settings(study.tree)
        swept = dotted(without_hydra(study.hydra.sweeper).get("params") or {})
        shared = [parse(f"{key}={_as_sweep(values)}", options_of) for key, values in swept.items()]
        for name, changes in _variants(launch, study.tree).items():
            own = [parse(text, options_of) for text in changes]
            own += [] if name is None else [[Override("variant", name)]]
            free = {sweep[0].key for sweep in shared + own if len(sweep) > 1} | {"variant"}
            free |= {override.key for override in typed}
            for overrides in expand([*shared, *own, *([override] for override in typed)]):
                labelled = [override for override in overrides if override.key in free]
                requests.append(Request(overrides, labelled, len(requests)))
            _check_job_count(len(requests))
    _apply_hydra_settings(composer, requests)
    return requests, launch


def _apply_hydra_settings(composer: Composer, requests: list[Request]) -> None:
    """They hold for the whole command. Variables are set before a task's module can read them."""
    jobs = [composer.compose_files(request.overrides) for request in requests]
    first, *others = {job.arguments: job.hydra for job in jobs}.values()
    if any((o.job.env_set, o.launcher) != (first.job.env_set, first.launcher) for o in others):
        raise InputError("These jobs differ in hydra.job.env_set or the launcher. Run them apart.")
    for name, value in without_hydra(first.job.env_set).items():
        if "${" in str(value).replace("${oc.env:", ""):
            raise InputError(f"hydra.job.env_set.{name} is set once for all jobs. Give it a value.")
        recorder.set_variable(name, str(composer.resolve({name: value})[name]))


def _check_job_count(count: int) -> None:
    if count > MAX_JOBS:
        raise InputError(f"This sweep has more than {MAX_JOBS:,} jobs. Split it, or use a search.")


def _as_sweep(values: Any) -> str:
    """hydra.sweeper.params holds a sweep as text; a YAML list is taken as one too."""
    return ",".join(map(format_value, values)) if isinstance(values, list) else str(values)


def _variants(launch: Launch, tree: Tree) -> dict[str | None, list[str]]:
    variants: dict[str | None, list[str]] = {k: v or [] for k, v in launch.variants.items()}
    for key in ("baseline", "variant"):
        name = tree.get(key)
        if variants and name is not None and str(name) not in variants:
            advice = suggest(str(name), launch.variants)
            raise InputError(f"{key}={name} is not one of the variants. {advice}")
    if variants and tree.get("variant") is not None:
        return {str(tree["variant"]): variants[str(tree["variant"])]}
    return variants or {None: []}
