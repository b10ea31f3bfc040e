"""The lowest layer of a config: the defaults and the tuning of the chosen task and agent."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import cast

from pydantic import BaseModel

from rlexp.config.overrides import merge
from rlexp.config.probes import Probes, with_findings
from rlexp.config.search_path import SearchPath
from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.files import bundled
from rlexp.core.settings import Plugin
from rlexp.core.task import Augmentation, Task
from rlexp.experiment.config import RunConfig, build_plugin, plain, plugin_class
from rlexp.experiment.folder import find_runs
from rlexp.experiment.saved_agent import SavedAgent

_VALUE_SCALE = ("normalise_rewards", "reward_scale")  # the units of a saved agent's critics


def defaults_under(chosen: Tree, files: SearchPath, probes: Probes | None = None) -> Tree:
    task, agent = _build(Task, chosen, "env"), _build(Agent, chosen, "agent")
    weights = chosen["reward"] if isinstance(chosen.get("reward"), dict) else {}
    found = probes.findings(task.with_reward(weights)) if probes else {}
    augmentations = chosen["aug"] if isinstance(chosen.get("aug"), dict) else {}
    tuned = _first_option(files, "tuned", agent.tuned_files(task))
    tuning = files.preset("tuned", tuned)
    is_bundled = (bundled("conf") / "tuned" / f"{tuned}.yaml").exists()
    ours = [  # each wins over the one before
        _class_defaults(RunConfig.model_construct(env=task, agent=agent)),
        {"reward": dict.fromkeys(task.reward_terms, 1.0) if len(task.reward_terms) == 1 else {}},
        {"aug": dict.fromkeys(augmentations, _class_defaults(Augmentation()))},
        agent.defaults(chosen),
        files.preset("reward", _first_option(files, "reward", task.names())),
        tuning if is_bundled else {},
    ]
    layers = [
        with_findings(reduce(merge, ours), found),
        # A default in the user's class wins over rlexp's tuning, but not over the user's own.
        {"agent": _redeclared(type(agent))},
        {} if is_bundled else tuning,
        *(files.preset("aug", name) for name in augmentations),
        {"agent": _shape_of(chosen.get("init_from"), agent)},
    ]
    return reduce(merge, layers)


def _class_defaults(settings: BaseModel) -> Tree:
    defaults = {}
    for name, field in type(settings).model_fields.items():
        if isinstance(nested := getattr(settings, name, None), BaseModel):
            defaults[field.alias or name] = _class_defaults(nested)
        elif not field.is_required():
            defaults[field.alias or name] = plain(field.get_default(call_default_factory=True))
    return defaults


def _redeclared(agent: type[Agent]) -> Tree:
    """The built-in options to which the user's subclass gives a default of its own."""
    built_in = next(kind for kind in agent.__mro__ if kind.__module__.startswith("rlexp."))
    own = agent.__mro__[: agent.__mro__.index(built_in)]
    names = {name for kind in own for name in inspect.get_annotations(kind)}
    names &= cast(type[Agent], built_in).model_fields.keys()
    return {k: v for k, v in _class_defaults(agent.model_construct(name="")).items() if k in names}


def _first_option(files: SearchPath, group: str, options: Sequence[str]) -> str:
    return next((option for option in options if option in files.options(group)), "")


def _shape_of(run: object, agent: Agent) -> Tree:
    """The settings, such as layer sizes, that `agent` takes over from the `init_from` run."""
    with suppress(InputError):  # it is refused later, with the cause
        saved = isinstance(run, str) and SavedAgent.open(find_runs(run)[0].path).config.agent
        if isinstance(saved, Agent) and type(saved) is type(agent):
            return saved.model_dump(mode="json", include={*agent.shape_settings, *_VALUE_SCALE})
    return {}


def _build[P: Plugin](base: type[P], chosen: Tree, key: str) -> P:
    """The chosen task or agent. If it is not yet valid without defaults, only its name is set."""
    try:
        return build_plugin(base, chosen, key)
    except InputError:
        found = plugin_class(base, chosen, key)
        return cast(P, found.model_construct(name=chosen[key].get("name", "")))
