"""Writes DQN, SAC or PPO as a stock Stable-Baselines3 model, which can act and train on."""

import re
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
import torch
from gymnasium.spaces import Box, Discrete
from torch import nn

from rlexp.agents import sb3_names
from rlexp.agents.deep.networks import ACTIVATIONS
from rlexp.agents.input_layout import VARIANCE_FLOOR
from rlexp.core.actions import BoxPart
from rlexp.core.agent import Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Interface, Policy

_MIN_LR_SHARE = 0.05  # of agent.lr, where training ended with a lower one
_FIRST_LAYERS = r"[a-z]\d?\.0\.weight$"
_VALUE_OUTPUTS = r"value_net\.|(q_net(_target)?\.q_net|critic(_target)?\.qf\d)\.{last}\."


def stock_layers(agent: Any) -> dict[str, Any]:
    """The `policy_kwargs` that give a stock `MlpPolicy` the agent's hidden layers."""
    widths: Any = list(agent.hidden)
    if critic_hidden := getattr(agent, "critic_hidden", None):
        widths = {"pi": widths, "qf": list(critic_hidden)}
    return {"net_arch": widths, "activation_fn": ACTIVATIONS[agent.activation]}


def write_sb3(path: Path, weights: Tree, interface: Interface, agent: Any) -> Policy:
    """A stock model, critics included, that needs neither rlexp nor VecNormalize."""
    refusal = InputError(
        f"format=sb3 holds fully connected networks, and this run of agent={agent.name} has a CNN, "
        "a memory, layers of your own, or LayerNorm in layers of unequal widths. Use format=onnx."
    )
    if not agent.stock_model or "network" not in weights:
        raise refusal
    layers = stock_layers(agent)
    if agent.layer_norm:  # a stock network calls `activation_fn()` after each hidden layer
        norm = nn.Sequential(nn.LayerNorm(agent.hidden[0]), layers["activation_fn"]())
        layers["activation_fn"] = partial(deepcopy, norm)
    factor, stock = _reward_factor(agent, weights), getattr(stable_baselines3, agent.stock_model)
    options = _training_options(agent, weights, factor)
    model = stock("MlpPolicy", _spaces(interface), policy_kwargs=layers, device="cpu", **options)
    if hasattr(model, "replay_buffer_class"):  # or `load` warns of the one that n_steps chose
        model.replay_buffer_class, model.replay_buffer_kwargs = None, {}
    tensors = _stock_tensors(agent, weights, interface, factor)
    try:
        model.policy.load_state_dict({name: torch.tensor(x) for name, x in tensors.items()})
    except RuntimeError as error:  # a subclass has added layers, or changed their sizes
        raise refusal from error
    return save_sb3(path, model)


def check_sb3_actions(interface: Interface) -> None:
    adapter = interface.action_adapter
    space, part = adapter.space, adapter.parts.get("action")
    is_real = isinstance(part, BoxPart) and part.space.dtype.kind == "f" and not part.offset.any()
    if interface.mask_columns or not (is_real or (isinstance(space, Discrete) and not space.start)):
        what = "action masks" if interface.mask_columns else f"the actions {space}"
        raise InputError(f"format=sb3 cannot hold {what}. Use format=onnx.")


def save_sb3(path: Path, model: Any) -> Policy:
    model.save(path)
    loaded = type(model).load(path, device="cpu")
    return lambda obs: loaded.predict(obs, deterministic=True)[0]


def _spaces(interface: Interface) -> gymnasium.Env:
    """The task's own where a stock model can take them, so that it can train on in that task."""
    check_sb3_actions(interface)
    env: gymnasium.Env = gymnasium.Env()
    native = interface.native_space
    is_vector = isinstance(native, Box) and native.shape == (interface.width,)
    env.observation_space = native if is_vector else interface.observations  # type: ignore[assignment]
    env.action_space = interface.action_adapter.space
    return env


def _reward_factor(agent: Any, weights: Tree) -> float:
    """By which rewards were multiplied in training. Stable-Baselines3 will get them unscaled."""
    moments = weights["statistics"].get("ret_rms")
    deviation = np.sqrt(np.asarray(moments["var"]).item() + VARIANCE_FLOOR) if moments else 1.0
    return float(agent.reward_scale / deviation)


def _training_options(agent: Any, weights: Tree, factor: float) -> Tree:
    """The settings as training left them, for a single environment."""
    lr = agent.lr * max(agent.lr_final_share, _MIN_LR_SHARE)
    options = {"learning_rate": lr, "gamma": agent.gamma, "batch_size": agent.batch_size}
    if agent.stock_model == "PPO":
        return options | {
            "n_steps": agent.steps_per_rollout(10**9),
            "n_epochs": agent.epochs,
            "gae_lambda": agent.gae_lambda,
            "clip_range": agent.clip_range,
            "target_kl": agent.target_kl,
            "ent_coef": agent.entropy_weight,
            "vf_coef": agent.value_weight * factor**2,
            "max_grad_norm": agent.max_grad_norm,
        }
    steps_per_update = agent.steps_per_update
    if agent.gradient_steps:
        steps_per_update = agent.train_freq * agent.num_envs / agent.gradient_steps
    options |= {"tau": agent.tau, "n_steps": agent.n_steps or 1, "buffer_size": agent.buffer_size}
    options["train_freq"] = max(1, round(steps_per_update))
    if agent.stock_model == "DQN":
        return options | {
            "target_update_interval": agent.target_interval * options["train_freq"],
            "exploration_initial_eps": agent.epsilon.end,
            "exploration_final_eps": agent.epsilon.end,
            "max_grad_norm": agent.max_grad_norm,
        }
    parameters = sb3_names.parameters_of(weights, len(agent.hidden))
    log_temperature = parameters.get("log_temperature", np.log(agent.temperature))
    temperature = float(np.exp(log_temperature)) / factor
    size = len(weights["network"]["low"])
    target = -size if agent.target_entropy is None else agent.target_entropy
    return options | {
        "ent_coef": f"auto_{temperature}" if agent.learn_temperature else temperature,
        "target_entropy": target - agent.entropy_decay * size * weights.get("progress", 1.0),
    }


def _stock_tensors(agent: Any, weights: Tree, interface: Interface, factor: float) -> Tree:
    """Under stock names, with the scaling of observations, rewards and actions folded in."""
    depth, inputs = len(agent.hidden), agent.inputs(interface)
    parameters = dict(sb3_names.parameters_of(weights, depth))
    scale = parameters.pop("action_scale", None)
    if agent.layer_norm:
        parameters = {_as_activation(name): array for name, array in parameters.items()}
    tensors = sb3_names.as_stock(parameters, depth)
    for name in [name for name in tensors if re.search(_FIRST_LAYERS, name)]:
        bias_name = name.removesuffix("weight") + "bias"
        of_features, of_actions = np.split(tensors[name].T, [inputs.width])
        folded, tensors[bias_name] = inputs.fold_into(
            of_features, tensors[bias_name], weights["statistics"].get("obs_rms")
        )
        tensors[name] = np.vstack([folded, of_actions]).T
    last = 2 * len(getattr(agent, "critic_hidden", agent.hidden))
    for name in filter(re.compile(_VALUE_OUTPUTS.replace("{last}", str(last))).match, [*tensors]):
        tensors[name] = tensors[name] / factor
    if scale is not None:
        centre, half_range = scale
        tensors["action_net.weight"] = tensors["action_net.weight"] * half_range[:, None]
        tensors["action_net.bias"] = tensors["action_net.bias"] * half_range + centre
        tensors["log_std"] = tensors["log_std"] + np.log(half_range)
    return tensors


def _as_activation(name: str) -> str:
    """Ours go Linear, LayerNorm, activation. In a stock network the last two are one layer."""
    if not (found := re.fullmatch(r"(.*\.)(\d+)(\.\w+)", name)):
        return name
    layer, is_norm = divmod(int(found[2]), 3)
    return f"{found[1]}{2 * layer + is_norm}{'.0' * is_norm}{found[3]}"
