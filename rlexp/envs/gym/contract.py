"""Checks that a task keeps Gymnasium's contract, and says how to mend it where it does not."""

import inspect
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from rlexp.core.errors import InputError
from rlexp.envs.gym.seeding import is_foreign, layers
from rlexp.envs.gym.spaces import MAX_NAMED_ENTRIES, SpaceAdapter

# Of a range of real numbers. Physics often overshoots its declared bounds a little, harmlessly.
_TOLERATED_EXCESS = 0.25
_WHOLE = "observation"


def check_resets(task_id: str, env: gymnasium.Env) -> None:
    """Each layer is called by itself, since the wrappers around it would obscure its fault."""
    rule = "It must be `reset(self, *, seed=None, options=None)`, and return `observation, info`."
    for layer in filter(is_foreign, layers(env)):
        name = f"env.id={task_id}: {type(layer).__name__}.reset"
        try:
            inspect.signature(layer.reset).bind(seed=0, options=None)
        except TypeError as error:
            raise InputError(f"{name} does not take `seed` and `options`. {rule}") from error
        outcome = layer.reset(seed=0, options=None)
        if not _ends_in_info(outcome, 2):
            raise InputError(f"{name} returns {_described(outcome)}. {rule}")


def check_steps(task_id: str, env: gymnasium.Env, action: Any) -> None:
    """`action` must be allowed after `reset(seed=0)`."""
    rule = "It must return `observation, reward, terminated, truncated, info`."
    for layer in filter(is_foreign, layers(env)):
        if layer.action_space != env.action_space:  # a wrapper above it changes the actions
            continue
        name = f"env.id={task_id}: {type(layer).__name__}.step"
        env.reset(seed=0)
        outcome: Any = layer.step(action)
        if not _ends_in_info(outcome, 5):
            raise InputError(f"{name} returns {_described(outcome)}. {rule}")
        for word, value in zip(("reward", "terminated", "truncated"), outcome[1:4], strict=True):
            is_number = np.size(value) == 1 and np.asarray(value).dtype.kind in "biuf"
            if not is_number and (word == "reward" or value is not None):
                raise InputError(
                    f"{name} returns {reprlib.repr(value)} as `{word}`. Return a single value."
                )


def check_observation(adapter: SpaceAdapter, observation: Any) -> None:
    for fault in _faults(_WHOLE, adapter.observations, observation):
        raise InputError(
            f"env.id={adapter.task_id} gives an observation outside its observation_space: "
            f"{fault}. Correct the space or the observation. If it does no harm, give "
            "env.checks=false."
        )


def _ends_in_info(outcome: Any, length: int) -> bool:
    is_whole = isinstance(outcome, tuple | list) and len(outcome) == length
    return is_whole and isinstance(outcome[-1], Mapping)


def _described(outcome: Any) -> str:
    if isinstance(outcome, tuple):
        return f"{len(outcome)} values, {reprlib.repr(outcome)}"
    return f"one value, {reprlib.repr(outcome)}"


def _faults(name: str, space: Any, value: Any) -> Iterator[str]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            try:
                yield from _faults(f"{name}[{key!r}]", part, value[key])
            except KeyError, IndexError, TypeError:
                yield f"{name} has no part {key!r}"
        return
    try:
        numbers = np.asarray(value, float)
    except ValueError, TypeError:
        yield f"{name} is {reprlib.repr(value)}, but the space is {space}"
        return
    if numbers.squeeze().shape != np.empty(space.shape).squeeze().shape:
        yield f"{name} has the shape {numbers.shape}, not {space.shape}"
        return
    low, high = (np.broadcast_to(end, space.shape).ravel().astype(float) for end in _bounds(space))
    numbers, is_real = numbers.ravel(), space.dtype.kind == "f"
    span = np.where(np.isfinite(high - low), high - low, 1.0)
    margin = _TOLERATED_EXCESS * span if is_real else 0.0
    # Only a short Box that stands alone keeps its fractions on the way to the agent.
    is_cut = not isinstance(space, spaces.Box) or name != _WHOLE or len(numbers) > MAX_NAMED_ENTRIES
    is_fraction = not is_real and is_cut and numbers % 1 > 0
    for k in np.flatnonzero((numbers < low - margin) | (numbers > high + margin) | is_fraction)[:1]:
        entry = f"entry {k} of {name}" if len(numbers) > 1 else name
        whole = "" if is_real else "whole numbers from "
        yield f"{entry} is {numbers[k]:g}, but its range is {whole}{low[k]:g} to {high[k]:g}"


def _bounds(space: Any) -> tuple[Any, Any]:
    if isinstance(space, spaces.Box):
        return space.low, space.high
    if isinstance(space, spaces.MultiBinary):
        return 0, 1
    count = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return space.start, space.start + (count - 1)
