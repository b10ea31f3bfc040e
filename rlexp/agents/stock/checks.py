"""Finds what would stop a stock algorithm, before any training."""

import inspect
import warnings

from gymnasium.spaces import Box
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from rlexp.agents.stock.builder import algorithm_class, arguments_for, layout_for, takes_masks
from rlexp.agents.stock.policy import StockPolicy
from rlexp.agents.stock.settings import StockSettings
from rlexp.core.errors import InputError
from rlexp.core.plugins import describe
from rlexp.core.task import Task


def check_runs_in(agent: StockSettings, task: Task) -> None:
    algorithm, interface = algorithm_class(agent), task.interface()
    if inspect.isabstract(algorithm):
        missing = ", ".join(sorted(algorithm.__abstractmethods__))
        raise InputError(f"agent.algorithm={agent.algorithm} must define {missing}.")
    _check_combinations(agent, algorithm)
    if takes_masks(algorithm) and not isinstance(interface.actions, Box):
        _check_masks(agent, task)
    try:
        with warnings.catch_warnings(action="ignore"):  # training shows them
            StockPolicy(agent, None, interface)  # builds the model, and lets it act once
    except InputError:
        raise
    except Exception as error:  # whatever the algorithm, or a user's network, raises
        if "as action spaces" in str(error):
            raise _wrong_actions(agent, task) from error
        raise InputError(
            f"{algorithm.__name__} cannot be built for env={task.name}: {describe(error)}. "
            "Check agent.kwargs."
        ) from error


def _wrong_actions(agent: StockSettings, task: Task) -> InputError:
    needed, given, able = (
        ("discrete", "continuous", "td3, tqc, crossq, a2c or recurrent_ppo")
        if isinstance(task.interface().actions, Box)
        else ("continuous", "discrete", "qrdqn, a2c, recurrent_ppo or maskable_ppo")
    )
    return InputError(
        f"agent={agent.name} ({agent.algorithm}) needs {needed} actions, but env={task.name} has "
        f"{given} ones. Use agent={able}."
    )


def _check_combinations(agent: StockSettings, algorithm: type[BaseAlgorithm]) -> None:
    """Options that Stable-Baselines3 would ignore, or refuse only once it trains."""
    names = ("train_freq", "n_steps", "replay_buffer_class")
    given = {name: agent.kwargs[name] for name in names if name in agent.kwargs}
    options = arguments_for(algorithm, given, "agent.kwargs")
    train_freq, buffer = options.get("train_freq"), options.get("replay_buffer_class")
    if isinstance(train_freq, tuple) and train_freq[1] == "episode" and agent.num_envs > 1:
        raise InputError("agent.kwargs.train_freq counts episodes, which needs agent.num_envs=1.")
    if buffer and issubclass(buffer, HerReplayBuffer):
        raise InputError(
            "HerReplayBuffer needs the task's compute_reward, which rlexp does not pass on. "
            "Leave out agent.kwargs.replay_buffer_class."
        )
    if buffer and options.get("n_steps", 1) > 1:
        raise InputError(
            "agent.kwargs.n_steps has no effect beside agent.kwargs.replay_buffer_class. Leave "
            "out one of them."
        )
    if agent.normalise_rewards and "ARS" in [base.__name__ for base in algorithm.__mro__]:
        raise InputError("ARS ranks raw returns. Give agent.normalise_rewards=false.")
    net_arch = (agent.kwargs.get("policy_kwargs") or {}).get("net_arch")
    heads = {"pi", "vf" if issubclass(algorithm, OnPolicyAlgorithm) else "qf"}
    has_stock_policy = "." not in agent.kwargs.get("policy", "")
    if isinstance(net_arch, dict) and has_stock_policy and net_arch.keys() - heads:
        raise InputError(
            f"agent.kwargs.policy_kwargs.net_arch names {', '.join(net_arch)}, but the networks "
            f"of {algorithm.__name__} are {' and '.join(sorted(heads))}."
        )


def _check_masks(agent: StockSettings, task: Task) -> None:
    interface = task.interface()
    size = len(layout_for(agent, interface).mask_columns)
    if size not in (0, actions := getattr(interface.actions, "n", 0)):
        raise InputError(
            f"env={task.name} has {actions} actions, but its action_mask has {size} entries. "
            "Give it one for each action."
        )
