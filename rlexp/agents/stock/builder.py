"""Builds a stock model from an agent's settings."""

import inspect
from types import SimpleNamespace
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize, VecTransposeImage

from rlexp.agents.stock.adapter import Adapter
from rlexp.agents.stock.extractors import NATURE_CNN_MIN_SIDE, SizedCnn
from rlexp.agents.stock.kwargs import action_noise, arguments_for, parameters
from rlexp.agents.stock.settings import StockSettings
from rlexp.agents.stock.space_layout import SpaceLayout
from rlexp.core.errors import InputError, import_extra, suggest
from rlexp.core.plugins import load_class
from rlexp.core.task import Interface


def algorithm_class(agent: StockSettings) -> type[BaseAlgorithm]:
    if agent.algorithm.startswith("sb3_contrib."):
        import_extra("sb3_contrib", "contrib")
    return load_class(agent.algorithm, BaseAlgorithm, "agent.algorithm")


def takes_masks(algorithm: type[BaseAlgorithm]) -> bool:
    return "action_masks" in inspect.signature(algorithm.predict).parameters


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
        options["action_noise"] = action_noise(options["action_noise"], env.action_space)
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


def acting_model(agent: StockSettings, interface: Interface) -> BaseAlgorithm:
    """A model with no task and a minimal replay buffer, which can only act."""
    if "buffer_size" in parameters(algorithm_class(agent)):
        agent = agent.model_copy(update={"kwargs": agent.kwargs | {"buffer_size": 1}})
    stub: Any = SimpleNamespace(interface=interface, num_envs=agent.num_envs)
    return build_model(agent, Adapter(stub, layout_for(agent, interface)), None, "cpu")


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
