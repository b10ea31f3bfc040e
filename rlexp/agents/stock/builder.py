"""Builds a stock model from the plain values of an agent's settings. No text is evaluated."""

import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.buffers import BaseBuffer, ReplayBuffer
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize, VecTransposeImage

from rlexp.agents.stock.adapter import Adapter
from rlexp.agents.stock.extractors import NATURE_CNN_MIN_SIDE, SizedCnn
from rlexp.agents.stock.settings import StockSettings
from rlexp.agents.stock.space_layout import SpaceLayout
from rlexp.core.errors import InputError, import_extra, suggest
from rlexp.core.plugins import load_class
from rlexp.core.task import Interface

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


def algorithm_class(agent: StockSettings) -> type[BaseAlgorithm]:
    if agent.algorithm.startswith("sb3_contrib."):
        import_extra("sb3_contrib", "contrib")
    return load_class(agent.algorithm, BaseAlgorithm, "agent.algorithm")


def takes_masks(algorithm: type[BaseAlgorithm]) -> bool:
    return "action_masks" in inspect.signature(algorithm.predict).parameters


def rescales(agent: StockSettings, interface: Interface) -> bool:
    """Whether the algorithm's unit Gaussian would miss the task's bounds, and gets ±1 instead."""
    actions = interface.actions
    squashes = issubclass(algorithm_class(agent), OffPolicyAlgorithm)
    if squashes or not agent.rescale_actions or not isinstance(actions, Box):
        return False
    centre, half_range = (actions.high + actions.low) / 2, (actions.high - actions.low) / 2
    return not ((abs(centre) <= half_range) & (half_range >= 0.25) & (half_range <= 4)).all()


def layout_for(agent: StockSettings, interface: Interface) -> SpaceLayout:
    policy, policy_kwargs = str(agent.kwargs.get("policy")), agent.kwargs.get("policy_kwargs") or {}
    return SpaceLayout(
        interface,
        as_dict="MultiInput" in policy,
        grids="Cnn" in policy or "features_extractor_class" in policy_kwargs,
        masks=takes_masks(algorithm_class(agent)),
    )


def buffer_rows(agent: StockSettings) -> int:
    """The capacity of the algorithm's replay or rollout buffer, in transitions."""
    algorithm = algorithm_class(agent)
    replays = issubclass(algorithm, OffPolicyAlgorithm)
    name = "buffer_size" if replays else "n_steps"
    size = agent.kwargs.get(name, getattr(parameters(algorithm).get(name), "default", 0))
    return int(float(size)) * (1 if replays else agent.num_envs)


def build_model(agent: StockSettings, env: Adapter, seed: int | None, device: str) -> BaseAlgorithm:
    """Call it within `Generators`: Stable-Baselines3 seeds and draws from global generators."""
    torch.set_num_threads(1)  # the thread count changes floating-point sums
    algorithm, options = algorithm_class(agent), dict(agent.kwargs)
    name, given = options.pop("policy", None), options.pop("policy_kwargs", None) or {}
    policy, policy_kwargs = _policy(algorithm, name, given, env.layout)
    if options.get("action_noise") is not None and "action_noise" in parameters(algorithm):
        options["action_noise"] = _action_noise(options["action_noise"], env.action_space)
    options = arguments_for(algorithm, options, "agent.kwargs")
    if policy_kwargs:
        options["policy_kwargs"] = dict(policy_kwargs)
    model = algorithm(policy=policy, env=_wrapped(agent, env), seed=seed, device=device, **options)
    for name, value in policy_kwargs.items():
        if model.policy_kwargs.get(name, value) != value:
            advice = ", or give optimizer_class beside it" * (name == "optimizer_kwargs")
            raise InputError(
                f"{algorithm.__name__} would replace agent.kwargs.policy_kwargs.{name} with "
                f"{model.policy_kwargs[name]}. Leave it out{advice}."
            )
    return model


def _policy(
    algorithm: type[BaseAlgorithm], name: str | None, options: dict[str, Any], layout: SpaceLayout
) -> tuple[type[BasePolicy], dict[str, Any]]:
    """The policy's class and arguments; by default one that fits the observations."""
    aliases, key = algorithm.policy_aliases, "agent.kwargs.policy"
    kind = "MultiInput" if layout.is_dict else "Cnn" if layout.pictures else "Mlp"
    fitting = next((alias for alias in aliases if alias.startswith(kind)), None)
    if name is None and aliases and layout.is_dict and not fitting:
        raise InputError(
            f"{algorithm.__name__} has no policy for an observation of several parts "
            f"({', '.join(layout.parts)}). Use another algorithm, or add a wrapper that keeps one."
        )
    if name is not None and "." in name:
        policy = load_class(name, BasePolicy, key)
    elif (alias := name or fitting or next(iter(aliases), "")) in aliases:
        policy = aliases[alias]
    else:
        advice = suggest(alias, aliases)
        raise InputError(
            f"{algorithm.__name__} has no policy {key}={name}. {advice} Name a policy of your own "
            "as module.Class."
        )
    arguments = arguments_for(policy, options, f"{key}_kwargs")
    pictures = [layout.parts[picture].space for picture in layout.pictures]
    stock_cnn_fits = fitting and all(
        is_image_space(space) and min(space.shape[1:]) >= NATURE_CNN_MIN_SIDE for space in pictures
    )
    needs_ours = pictures and not stock_cnn_fits and name in (None, fitting)
    if needs_ours and "features_extractor_class" in parameters(policy):
        arguments.setdefault("features_extractor_class", SizedCnn)
    return policy, arguments


def _wrapped(agent: StockSettings, env: Adapter) -> VecEnv:
    layout = env.layout
    wrapped: VecEnv = VecMonitor(env)
    if layout.is_dict or is_image_space(layout.space):
        # Pictures are channels-first already, and Stable-Baselines3 would guess from their shape.
        wrapped = VecTransposeImage(wrapped, skip=True)
    vectors = [name for name in layout.parts if name not in layout.pictures]
    norm_obs = agent.normalise_observations and bool(vectors)
    if not (norm_obs or agent.normalise_rewards):
        return wrapped
    return VecNormalize(
        wrapped,
        norm_obs=norm_obs,
        norm_reward=agent.normalise_rewards,
        gamma=float(agent.kwargs.get("gamma", 0.99)),
        norm_obs_keys=vectors if layout.is_dict else None,
    )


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


def _action_noise(options: Any, actions: Space) -> ActionNoise:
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
