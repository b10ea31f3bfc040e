"""RL Zoo's settings for a task, as rlexp's keys. Zoo's files are read, and none of it is run."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from rlexp.core.agent import Tree
from rlexp.core.errors import InputError, import_extra, suggest
from rlexp.core.plugins import load_class

_STOCK_PACKAGES = ("stable_baselines3", "sb3_contrib")
_FILES = {"RecurrentPPO": "ppo_lstm", "MaskablePPO": "ppo"}  # others go by their own name
_NOISES = {"normal": "NormalActionNoise", "ornstein-uhlenbeck": "OrnsteinUhlenbeckActionNoise"}
# Zoo's other wrappers need Zoo in order to open the run, or end an episode at a lost life.
_WRAPPERS = ("sb3_contrib.common.wrappers.TimeFeatureWrapper", "minigrid.wrappers.FlatObsWrapper")
_UNSUPPORTED = ("callback", "monitor_kwargs", "vec_env_wrapper", "replay_buffer_class")


def zoo_settings(algorithm: str, env: Tree) -> Tree:
    """`env` is the config's node of that name, as the user gave it."""
    name = _stock_name(algorithm)
    task, entry = _entry(name, env)

    def refusal(key: str, advice: str = "Leave out agent.zoo.") -> InputError:
        return InputError(
            f"agent.zoo=true: RL Zoo's {name} on {task} has {key}: {entry[key]}, which rlexp "
            f"cannot honour. {advice}"
        )

    for key in entry.keys() & _UNSUPPORTED:
        raise refusal(key)
    kwargs = dict(entry)
    for key in entry.keys() & {"policy_kwargs", "replay_buffer_kwargs", "normalize"}:
        try:
            kwargs[key] = _literal(ast.parse(str(entry[key]).strip(), mode="eval").body)
        except ValueError, SyntaxError:
            raise refusal(key) from None

    task_keys = {
        "frame_stack": kwargs.pop("frame_stack", None),
        "kwargs": kwargs.pop("env_kwargs", None),
    }
    if (wrappers := kwargs.pop("env_wrapper", None)) and "wrappers" not in env:
        task_keys["wrappers"] = wrappers if isinstance(wrappers, list) else [wrappers]
        if any(wrapper not in _WRAPPERS for wrapper in task_keys["wrappers"]):
            raise refusal("env_wrapper", "Give env.wrappers=[...] to use in its place.")
    if noise := kwargs.pop("noise_type", None):
        if noise not in _NOISES:
            raise refusal("noise_type")
        target = f"stable_baselines3.common.noise.{_NOISES[noise]}"
        kwargs["action_noise"] = {"_target_": target, "sigma": kwargs.pop("noise_std")}
    normalise = kwargs.pop("normalize", False)
    if not isinstance(normalise, dict):
        normalise = {"norm_obs": normalise, "norm_reward": normalise}
    if normalise.keys() - {"norm_obs", "norm_reward"}:
        raise refusal("normalize")
    num_envs, steps = kwargs.pop("n_envs", 1), int(kwargs.pop("n_timesteps"))
    return {
        "env": {key: value for key, value in task_keys.items() if value},
        "agent": {
            "num_envs": 1 if name == "ARS" else num_envs,  # for ARS, Zoo counts processes
            "normalise_observations": normalise.get("norm_obs", True),
            "normalise_rewards": normalise.get("norm_reward", True) and name != "ARS",
            "kwargs": kwargs,
        },
        "train": {"steps": steps},
    }


def _stock_name(algorithm: str) -> str:
    """The name of the stock class that `algorithm` is, or that it inherits from."""
    if algorithm.startswith(_STOCK_PACKAGES):
        return algorithm.rpartition(".")[2]
    from stable_baselines3.common.base_class import BaseAlgorithm

    ancestors = load_class(algorithm, BaseAlgorithm, "agent.algorithm").__mro__
    return next(c.__name__ for c in ancestors if c.__module__.startswith(_STOCK_PACKAGES))


def _entry(name: str, env: Tree) -> tuple[str, Tree]:
    """The task's id, and Zoo's entry for it."""
    if not (spec := find_spec("rl_zoo3")):
        import_extra("rl_zoo3", "zoo")  # says how to install it
    folder = Path(getattr(spec, "origin", "")).parent / "hyperparams"
    path = folder / f"{_FILES.get(name, name.lower())}.yml"
    if not path.is_file():
        raise InputError(f"agent.zoo=true: RL Zoo has no settings for {name}. Leave out agent.zoo.")
    entries = _read(path)
    task = str(env.get("id", f"env={env.get('name')}")).rpartition(":")[2]
    key = "atari" if task.startswith("ALE/") or "NoFrameskip" in task else task
    if key not in entries:
        advice = suggest(task, entries.keys() - {"default", "atari"}, max_listed=8)
        raise InputError(
            f"agent.zoo=true: RL Zoo has no settings for {name} on {task}. Leave out agent.zoo, "
            f"or use one of its tasks as env=gym env.id=. {advice}"
        )
    return task, entries[key]


@cache
def _read(path: Path) -> Tree:
    return yaml.safe_load(path.read_text("utf-8"))


def _literal(node: ast.expr) -> Any:
    """The value of Python such as `dict(activation_fn=nn.ReLU)`, with classes as their names."""
    match node:
        case ast.Call(func=ast.Name(id="dict"), args=[], keywords=keywords):
            return {keyword.arg: _literal(keyword.value) for keyword in keywords}
        case ast.Attribute(value=ast.Name(id="nn"), attr=name):
            return f"torch.nn.{name}"
        case ast.Name(id="RMSpropTFLike"):
            return "stable_baselines3.common.sb2_compat.rmsprop_tf_like.RMSpropTFLike"
    return ast.literal_eval(node)
