"""What lies under the files and overrides that the user chose. It depends on what they chose."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import cast

from pydantic import BaseModel

from rlexp.config.overrides import merge
from rlexp.config.search_path import SearchPath
from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Augmentation, Task
from rlexp.experiment.config import P, RunConfig, build_plugin, plain, plugin_class
from rlexp.experiment.saved import SavedAgent


def defaults_under(chosen: Tree, files: SearchPath) -> Tree:
    task, agent = _build(Task, chosen, "env"), _build(Agent, chosen, "agent")
    augmentations = chosen["aug"] if isinstance(chosen.get("aug"), dict) else {}
    layers = [  # each wins over the one before
        _class_defaults(RunConfig.model_construct(env=task, agent=agent)),
        {"reward": dict.fromkeys(task.reward_terms, 1.0) if len(task.reward_terms) == 1 else {}},
        agent.defaults(chosen),
        _first_preset(files, "reward", task.names()),
        _first_preset(files, "tuned", agent.tuned_files(task)),
        {"aug": dict.fromkeys(augmentations, _class_defaults(Augmentation()))},
        *(files.preset("aug", name) for name in augmentations),
    ]
    defaults = reduce(merge, layers)
    return defaults | {"agent": defaults["agent"] | _shape_of(chosen.get("init_from"), agent)}


def _class_defaults(settings: BaseModel) -> Tree:
    defaults = {}
    for name, field in type(settings).model_fields.items():
        if isinstance(nested := getattr(settings, name, None), BaseModel):
            defaults[field.alias or name] = _class_defaults(nested)
        elif not field.is_required():
            defaults[field.alias or name] = plain(field.get_default(call_default_factory=True))
    return defaults


def _first_preset(files: SearchPath, group: str, options: Sequence[str]) -> Tree:
    return next(filter(None, (files.preset(group, option) for option in options)), {})


def _shape_of(run: object, agent: Agent) -> Tree:
    """What `agent` must share with the one that it goes on from, whatever today's tuning."""
    with suppress(InputError):  # it is refused later, with the cause
        if isinstance(run, str) and type(saved := SavedAgent.open(run).config.agent) is type(agent):
            return saved.model_dump(mode="json", include=set(agent.shape_settings))
    return {}


def _build(base: type[P], chosen: Tree, key: str) -> P:
    """As far as it can be built before the defaults fill it in."""
    try:
        return build_plugin(base, chosen, key)
    except InputError:
        found = plugin_class(base, chosen, key)
        return cast(P, found.model_construct(name=chosen[key].get("name", "")))
