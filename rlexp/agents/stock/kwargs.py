"""Turns a config's plain values into the arguments of a stock class. No text is evaluated."""

import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Space
from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from stable_baselines3.common.buffers import BaseBuffer, ReplayBuffer
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule

from rlexp.core.errors import InputError, suggest
from rlexp.core.plugins import load_class

_CLASS_OPTIONS: dict[str, type] = {
    "activation_fn": torch.nn.Module,
    "features_extractor_class": BaseFeaturesExtractor,
    "optimizer_class": torch.optim.Optimizer,
    "replay_buffer_class": ReplayBuffer,
    "rollout_buffer_class": BaseBuffer,
}
# Arguments that are not the user's to give, and what takes their place.
_RESERVED = {
    "env": "Choose the task with env=.",
    "seed": "Use seed=.",
    "device": "Use device=.",
    "tensorboard_log": "Every run has its curves: tensorboard --logdir runs",
    "verbose": "What the algorithm logs goes to the run's progress.csv.",
    **dict.fromkeys(["_init_setup_model", "observation_space", "action_space", "lr_schedule"], ""),
}


def parameters(owner: type) -> dict[str, inspect.Parameter]:
    """The named arguments of a class, with those that its `**kwargs` pass up to its bases."""
    found: dict[str, inspect.Parameter] = {}
    for ancestor in owner.__mro__:
        if "__init__" not in vars(ancestor):
            continue
        _, *own = inspect.signature(vars(ancestor)["__init__"]).parameters.values()
        named = {p.name: p for p in own if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
        found = named | found
        if all(p.kind != p.VAR_KEYWORD for p in own):
            break
    return found


def arguments_for(owner: type, values: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """`values` as `owner` takes them. `prefix` is their dotted key, for messages."""
    known, arguments = parameters(owner), {}
    for name, value in values.items():
        key = f"{prefix}.{name}"
        if name in _RESERVED:
            raise InputError(f"{key} is set by rlexp, so leave it out. {_RESERVED[name]}".strip())
        if name not in known:
            advice = suggest(name, known.keys() - _RESERVED, max_listed=40)
            raise InputError(f"{owner.__name__} has no option {key}. {advice}")
        arguments[name] = _typed(_built(name, value, key), known[name].annotation, key, value)
    return arguments


def action_noise(options: Any, actions: Space) -> ActionNoise:
    """From {_target_: module.Class, sigma: 0.1}; one mean or sigma stands for every action."""
    key = "agent.kwargs.action_noise"
    if not isinstance(options, dict) or "_target_" not in options:
        raise InputError(
            f"{key} needs its class and options, as in {key}="
            "'{_target_: stable_baselines3.common.noise.NormalActionNoise, sigma: 0.1}'"
        )
    options = dict(options)
    noise = load_class(str(options.pop("_target_")), ActionNoise, f"{key}._target_")
    if "mean" in parameters(noise):
        options.setdefault("mean", 0.0)
    for name in options.keys() & {"mean", "sigma", "initial_noise"}:
        options[name] = np.full(actions.shape or (), options[name], float)
    return noise(**arguments_for(noise, options, key))


def _built(name: str, value: Any, key: str) -> Any:
    """`value`, with names of classes and schedules replaced by the objects."""
    if isinstance(value, dict):
        return {inner: _built(inner, item, f"{key}.{inner}") for inner, item in value.items()}
    if name in _CLASS_OPTIONS and value is not None:
        return load_class(str(value), _CLASS_OPTIONS[name], key)
    if isinstance(value, str) and value.startswith("lin_"):
        with suppress(ValueError):
            if 0 <= (start := float(value.removeprefix("lin_"))) < math.inf:
                return LinearSchedule(start, 0.0, 1.0)
        raise InputError(f"{key}={value}: write a rate that falls to zero as lin_0.001.")
    return value


def _typed(value: Any, annotation: Any, key: str, given: Any) -> Any:
    """`value` converted to its annotation, so that 1e5 serves as an int and a list as a tuple."""
    if annotation is inspect.Parameter.empty or isinstance(annotation, str):
        return value
    try:
        config = ConfigDict(arbitrary_types_allowed=True)
        return TypeAdapter(annotation, config=config).validate_python(value)
    except PydanticUserError:  # an annotation that pydantic cannot check
        return value
    except ValidationError as error:
        reason = error.errors()[0]["msg"].replace("Input should", "it should")
        raise InputError(f"{key}={given}: {reason}.") from None
