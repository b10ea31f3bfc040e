"""One timed training run of Stable-Baselines3, SBX or rlexp, in a process of its own.

    worker.py score LIBRARY AGENT ID TARGET SEED LIMIT_S   RL Zoo's settings, and when they score
    worker.py rate CONTENDER SEED OVERRIDE...              rlexp's task and settings, for a while

It prints its result as JSON.
"""

# ruff: noqa: E402
import time

STARTED = time.perf_counter()  # before the libraries load: users wait for that too

import importlib
import json
import math
import re
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize, sync_envs_normalization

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
    """The seconds to the first check that meets the target, and to the end of the budget.

    The checks are not timed. What lies beyond the limit is infinite.
    """
    target, seed, limit_s = float(numbers[0]), int(numbers[1]), float(numbers[2])
    settings = zoo_settings(agent, task_id)
    budget = int(settings.pop("n_timesteps"))
    env = make_vec_env(task_id, settings.pop("n_envs", 1), seed)
    judge = make_vec_env(task_id, CHECK_EPISODES)
    if settings.pop("normalize", False):
        env, judge = VecNormalize(env, gamma=settings["gamma"]), VecNormalize(judge, training=False)
    model_class = getattr(importlib.import_module(library), agent.upper())
    model = model_class(env=env, seed=seed, **settings)
    first_s, untimed_s, checks = math.inf, 0.0, 0

    def elapsed_s() -> float:
        return time.perf_counter() - STARTED - untimed_s

    def go_on(*_: object) -> bool:
        nonlocal first_s, untimed_s, checks
        now_s = elapsed_s()
        if now_s < limit_s < first_s and model.num_timesteps * CHECKS // budget > checks:
            checks += 1
            sync_envs_normalization(env, judge)
            judge.seed(10**6)
            if evaluate_policy(model, judge, CHECK_EPISODES)[0] >= target:
                first_s = now_s
            untimed_s += elapsed_s() - now_s
        return now_s < limit_s

    model.learn(budget, go_on)
    return {"first_s": first_s, "whole_s": elapsed_s() if elapsed_s() < limit_s else math.inf}


def steps_per_second(contender: str, seed: str, *overrides: str) -> dict[str, Any]:
    """A contender is a library, or LIBRARY:defaults or LIBRARY:singles on unbatched tasks."""
    import torch

    from rlexp.agents.sb3.adapter import Adapter
    from rlexp.cli.config.composer import Composer
    from rlexp.cli.config.overrides import parse_single
    from rlexp.cli.config.planning import run_config
    from rlexp.core.single import SingleEnv
    from rlexp.core.task import Setup

    torch.set_num_threads(1)
    config = run_config(Composer().compose([*map(parse_single, overrides)]).tree)
    agent, (library, _, kind) = config.agent, contender.partition(":")
    env = config.env.make_env(Setup(agent.num_envs, config.reward))
    env.reset(seed=int(seed))

    def single() -> SingleEnv:
        return SingleEnv(config.env.make_env(Setup(1, config.reward)))

    if library == "rlexp":
        learner = agent.learner(env, int(seed), 10**9, config.device)
        model, advance = learner.model, learner.advance
    else:
        if kind == "defaults":
            stock = getattr(importlib.import_module(library), agent.stock_model)
            model, chunk = stock("MlpPolicy", single(), seed=int(seed)), 50
        else:
            task = Adapter(env, agent.features, agent.reward_scale)
            task = DummyVecEnv([single] * agent.num_envs) if kind == "singles" else task
            model, chunk = _peer_with_our_settings(library, agent, task, int(seed))
        advance = partial(model.learn, chunk, reset_num_timesteps=False)

    def rate_over(duration_s: float) -> float:
        first_step, began = model.num_timesteps, time.perf_counter()
        while time.perf_counter() - began < duration_s:
            advance()
        return (model.num_timesteps - first_step) / (time.perf_counter() - began)

    random_steps = getattr(model, "random_steps", getattr(model, "learning_starts", 0))
    while model.num_timesteps <= random_steps + model.n_envs:
        advance()  # past the random actions, and JAX's compilation
    rate_over(WARM_UP_S)
    return {"steps_per_s": rate_over(TIMED_S)}


def _peer_with_our_settings(library: str, agent: Any, task: Any, seed: int) -> tuple[Any, int]:
    """The model, and a number of steps that is long enough to hide the cost of calling `learn`."""
    from rlexp.agents.sb3.learner import ACTIVATIONS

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
