"""What can be known of a run's identity before it runs. `provenance` records the rest."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from rlexp.core import recorder
from rlexp.core.files import PACKAGE_DIR
from rlexp.core.inputs import Digests, portable
from rlexp.core.settings import Plugin
from rlexp.core.sources import is_library, module_files, syntax_digest
from rlexp.core.task import Suite, Task
from rlexp.experiment.config import RunConfig
from rlexp.experiment.folder import find_group, find_run, find_runs

Inputs = dict[str, Digests]
"""The inputs of the `task`, and those of the `agent` and its training."""

# The files here that train an agent and pick its best checkpoint.
_LOOP = ("training", "evaluation")


def digest(value: Any, length: int = 10) -> str:
    return hashlib.sha256(json.dumps(_sortable(value)).encode()).hexdigest()[:length]


def settings_digest(config: RunConfig) -> str:
    """Covers the settings that decide the trained agent, but for the seed.

    Where a task digests its own files, their content counts in place of their paths.
    """
    start = config.init_from and _start_digest(config.init_from)
    settings = _deciding_settings(config, "env", "agent", "reward", "aug", "train")
    return digest([settings, _data_digest(config.env), start])


def task_settings(config: RunConfig) -> Any:
    """Equal for two runs that train on the same task, under the same rewards."""
    settings = _deciding_settings(config, "env", "reward", "aug")
    for key in ("env.validation_episodes", "env.checks"):
        _pop(settings, key)
    return settings, data_paths(config.env)


def declared_inputs(config: RunConfig) -> Inputs:
    """The code that the config names, and the data that the task digests by itself."""
    loop = [syntax_digest(PACKAGE_DIR / "experiment" / f"{name}.py") for name in _LOOP]
    agent = _code_inputs(config.agent, [type(config.agent).__module__])
    task = code_inputs(config.env) | data_inputs(config.env)
    return {"task": task, "agent": agent | {"rlexp:loop": digest(loop)}}


def code_inputs(task: Task) -> Digests:
    keys = [f"package:{name}" for name in task.packages]
    return _code_inputs(task, task.modules()) | _values(keys)


def data_inputs(task: Task) -> Digests:
    if not (paths := data_paths(task)):
        return {}
    names = ", ".join(portable(paths, Path.cwd()))
    sources = portable(values_of(task, task.path_settings), Path.cwd())
    return {f"data:{names}|{digest(sources, 4)}": _data_digest(task)}


def data_paths(task: Task) -> list[str]:
    """The files, folders and runs that `Task.path_settings` name."""
    return [text for text in texts_in(values_of(task, task.path_settings)) if os.path.isabs(text)]  # noqa: PTH117


def values_of(task: Task, dotted_keys: Iterable[str]) -> list[Any]:
    settings = task.model_dump(mode="json")
    return [_pop(settings, key) for key in dotted_keys]


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def task_digest(task: Task) -> str:
    """Tasks with the same one should behave alike."""
    settings = portable(task.model_dump(), Path.cwd())
    return digest(settings | {"name": None}, 8)


def suite_key(config: RunConfig, suite: Suite) -> str:
    """Covers all that decides a suite's results, but for the agent and the version of the task."""
    players = [_player_digest(player) for player in suite.players]
    definition = [suite.cases, suite.episodes, portable(suite.options, Path.cwd()), players]
    is_test = suite.name != "validation"
    conditions = [config.epsilon, config.test_seed] if is_test else [0.0, 0]
    # As 0.1.0 wrote it, so that its runs can stand in one table with today's.
    text = json.dumps([*definition, *conditions], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _deciding_settings(config: RunConfig, *keys: str) -> dict[str, Any]:
    task, tree = config.env, portable(config.dump(), Path.cwd())
    settings = {key: tree[key] for key in keys}
    left_out = [f"env.{key}" for key in (*task.test_settings, *task.path_settings)]
    for key in (*left_out, "train.checkpoint_s"):
        _pop(settings, key)
    return settings


def _start_digest(location: str) -> str:
    """The seeds that go on from one group share it, and so form one group in turn."""
    if group := find_group(location):
        return next(run.read_summary().hash for run in find_runs(group) if run.has_summary())
    return _player_digest(location)


def _code_inputs(plugin: Plugin, modules: list[str]) -> Digests:
    classes = [kind.__module__ for kind in type(plugin).__mro__]
    keys = ["rlexp:" + next(name for name in classes if name.startswith("rlexp."))]
    resolver = recorder.current().resolver
    for module in modules:
        top, files = module.partition(".")[0], module_files(module)
        if top != "rlexp" and files and files[-1].is_file():
            keys.append(resolver.file_key(files[-1]))
            keys += [f"package:{top}"] * is_library(files[-1])
    return _values(keys)


def _values(keys: list[str]) -> Digests:
    return {key: str(recorder.current().resolver.current(key)) for key in keys}


def _data_digest(task: Task) -> str:
    return digest([task.data_digests(), [_player_digest(player) for player in task.players()]])


def _player_digest(player: str) -> str:
    if not Path(player).is_absolute():
        return player
    with find_run(player).saved_agent().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _pop(tree: dict[str, Any], dotted_key: str) -> Any:
    *parents, last = dotted_key.split(".")
    for parent in parents:
        tree = tree.get(parent) or {}
    return tree.pop(last, None)


def _sortable(value: Any) -> Any:
    """JSON would take the key 0 for "0"."""
    if isinstance(value, Mapping):
        return {ascii(key): _sortable(value[key]) for key in sorted(value, key=ascii)}
    if isinstance(value, list | tuple):
        return list(map(_sortable, value))
    return value if isinstance(value, str | int | float | None) else str(value)
