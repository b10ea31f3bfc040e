"""Translates the names of a model's tensors to Stable-Baselines3's, which release 0.1 stored."""

from typing import Any

import numpy as np

from rlexp.core.agent import Tree


def is_from_release_0_1(weights: Tree) -> bool:
    return "tensors" in weights


def parameters_of(weights: Tree, hidden_layers: int) -> dict[str, np.ndarray]:
    """The tensors of a checkpoint of any release, under today's names."""
    if not is_from_release_0_1(weights):
        return weights["parameters"]
    ours = {stock: own for own, stock in _prefixes(hidden_layers).items()}
    parameters = {_renamed(name, ours): array for name, array in weights["tensors"].items()}
    if "log_temperature" in weights:
        parameters["log_temperature"] = np.array(weights["log_temperature"], np.float32)
    return parameters


def as_stock(parameters: dict[str, Any], hidden_layers: int) -> dict[str, Any]:
    """The parameters as a stock `MlpPolicy` names them, without SAC's temperature."""
    prefixes = _prefixes(hidden_layers)
    return {_renamed(k, prefixes): v for k, v in parameters.items() if k != "log_temperature"}


def _prefixes(hidden_layers: int) -> dict[str, str]:
    """From our prefixes to Stable-Baselines3's. The first match applies."""
    last = 2 * hidden_layers  # each hidden layer is a Linear and an activation
    return {
        # DQN
        "q.layers.": "q_net.q_net.",
        "targets.q.layers.": "q_net_target.q_net.",
        # SAC
        "actor.layers.": "actor.latent_pi.",
        "actor.mean.": "actor.mu.",
        "critics.heads.": "critic.qf",
        "targets.critics.heads.": "critic_target.qf",
        # PPO
        f"policy_head.{last}.": "action_net.",
        f"value_head.{last}.": "value_net.",
        "policy_head.": "mlp_extractor.policy_net.",
        "value_head.": "mlp_extractor.value_net.",
    }


def _renamed(name: str, prefixes: dict[str, str]) -> str:
    old = next((prefix for prefix in prefixes if name.startswith(prefix)), None)
    return name if old is None else prefixes[old] + name.removeprefix(old)
