"""One timed training run of Stable-Baselines3, SBX or rlexp, in a process of its own.

    worker.py score LIBRARY AGENT ID TARGET SEED LIMIT_S   RL Zoo's settings, until the target
    worker.py rate LIBRARY SEED OVERRIDE...                rlexp's task and settings, for a while

It prints its result as JSON.
"""

# ruff: noqa: E402
import time

STARTED = time.perf_counter()  # before the libraries load: users wait for that too

import importlib
import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize, sync_envs_normalization

CHECKS, CHECK_EPISODES = 20, 20
WARM_UP_S, TIMED_S = 0.3, 2.0


def zoo_settings(agent: str, task_id: str) -> dict[str, Any]:
    path = Path(find_spec("rl_zoo3").origin).with_name("hyperparams") / f"{agent}.yml"
    settings = yaml.safe_load(path.read_text())[task_id]
    for key, value in settings.items():
        if str(value).startswith("lin_"):
            settings[key] = lambda left, start=float(value[4:]): start * left
    pairs = re.findall(r"(\w+)=(\[.*?\]|[^,)]+)", settings.get("policy_kwargs", ""))
    return settings | {"policy_kwargs": {key: yaml.safe_load(value) for key, value in pairs}}


def time_to_score(library: str, agent: str, task_id: str, *numbers: str) -> dict[str, Any]:
    """The peer stops at the first check that meets the target, and the checks are not timed."""
    target, seed, limit_s = float(numbers[0]), int(numbers[1]), float(numbers[2])
    settings = zoo_settings(agent, task_id)
    budget = int(settings.pop("n_timesteps"))
    env = make_vec_env(task_id, settings.pop("n_envs", 1), seed)
    judge = make_vec_env(task_id, CHECK_EPISODES)
    if settings.pop("normalize", False):
        env, judge = VecNormalize(env, gamma=settings["gamma"]), VecNormalize(judge, training=False)
    model_class = getattr(importlib.import_module(library), agent.upper())
    model = model_class(env=env, seed=seed, **settings)
    result = {"reached": False, "untimed_s": 0.0, "checks": 0}

    def go_on(*_: object) -> bool:
        now = time.perf_counter()
        result["seconds"] = now - STARTED - result["untimed_s"]
        if model.num_timesteps * CHECKS // budget > result["checks"]:
            result["checks"] += 1
            sync_envs_normalization(env, judge)
            judge.seed(10**6)
            result["score"] = float(evaluate_policy(model, judge, CHECK_EPISODES)[0])
            result["reached"] = result["score"] >= target
            result["untimed_s"] += time.perf_counter() - now
        return not result["reached"] and result["seconds"] < limit_s

    model.learn(budget, go_on)
    return result | {"steps": model.num_timesteps}


def steps_per_second(library: str, seed: str, *overrides: str) -> dict[str, Any]:
    from rlexp.cli.config.composer import Composer
    from rlexp.cli.config.overrides import parse_single
    from rlexp.cli.config.planning import run_config
    from rlexp.core.task import Setup

    config = run_config(Composer().compose([*map(parse_single, overrides)]).tree)
    agent = config.agent
    env = config.env.make_env(Setup(agent.num_envs, config.reward))
    env.reset(seed=int(seed))
    if library == "rlexp":
        advance = agent.learner(env, int(seed), 10**9, config.device).advance
    else:
        model, chunk = _peer_with_our_settings(library, agent, env, int(seed))

        def advance() -> None:
            model.learn(chunk, reset_num_timesteps=False)

    def rate_over(duration_s: float) -> float:
        first_step, began = env.steps, time.perf_counter()
        while time.perf_counter() - began < duration_s:
            advance()
        return (env.steps - first_step) / (time.perf_counter() - began)

    while env.steps <= getattr(agent, "learning_starts", 0) + agent.num_envs:
        advance()  # past the random actions, and JAX's compilation
    rate_over(WARM_UP_S)
    return {"steps_per_s": rate_over(TIMED_S)}


def _peer_with_our_settings(library: str, agent: Any, env: Any, seed: int) -> tuple[Any, int]:
    """The model, and a number of steps that is long enough to hide the cost of calling `learn`."""
    import torch

    from rlexp.agents.sb3.adapter import Adapter
    from rlexp.agents.sb3.learner import ACTIVATIONS

    torch.set_num_threads(1)
    task = Adapter(env, agent.features, agent.reward_scale)
    task.seed = lambda seed=None: None  # it is seeded already
    if agent.normalise_observations or agent.normalise_rewards:
        task = VecNormalize(
            task, norm_obs=agent.normalise_observations, norm_reward=agent.normalise_rewards
        )
    activation = ACTIVATIONS[agent.activation]
    if library == "sbx":
        activation = getattr(importlib.import_module("flax.linen"), agent.activation)
    options = {"learning_rate": agent.lr, "gamma": agent.gamma, "batch_size": agent.batch_size}
    if agent.stock_model == "PPO":
        options |= {"n_steps": agent.rollout_steps // agent.num_envs, "n_epochs": agent.epochs}
        chunk = agent.rollout_steps
    else:
        shared = {
            "buffer_size",
            "learning_starts",
            "train_freq",
            "gradient_steps",
            "n_steps",
            "tau",
        }
        options |= agent.model_dump(include=shared)
        chunk = 50 * agent.num_envs * agent.train_freq
    if agent.stock_model == "DQN":
        options |= {"exploration_initial_eps": 0.05}  # or it would mostly skip its network
        options |= {"target_update_interval": agent.target_interval * agent.num_envs}
    layers = {"net_arch": agent.net_arch(), "activation_fn": activation}
    model_class = getattr(importlib.import_module(library), agent.stock_model)
    return model_class("MlpPolicy", task, seed=seed, policy_kwargs=layers, **options), chunk


if __name__ == "__main__":
    mode, *arguments = sys.argv[1:]
    print(json.dumps({"score": time_to_score, "rate": steps_per_second}[mode](*arguments)))
