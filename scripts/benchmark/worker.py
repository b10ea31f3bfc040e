"""One timed training run of Stable-Baselines3, SBX or rlexp, in a process of its own.

    worker.py score LIBRARY AGENT ID TARGET SEED LIMIT_S   RL Zoo's settings, and when they score
    worker.py curve LIBRARY AGENT ID SEED LIMIT_S          the same, as returns against time
    worker.py rate CONTENDER SEED OVERRIDE...              rlexp's task and settings, for a while
    worker.py stock LIMIT_S SEED OVERRIDE...               Stable-Baselines3's score on MinAtar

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
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize, sync_envs_normalization

from rlexp.agents.stock.zoo import zoo_settings

OWN = Path(__file__).resolve().parents[2] / "tests" / "own"  # it registers further tasks
CHECKS, CHECK_EPISODES = 20, 20
CURVE_POINTS, CURVE_EPISODES = 10, 5
WARM_UP_S, TIMED_S = 0.3, 2.0


def zoo_model(library: str, agent: str, task_id: str, seed: int, episodes: int) -> tuple[Any, ...]:
    """A peer on RL Zoo's settings, its budget, and a function that validates it."""
    listed_id = re.sub("-v5$", "-v4", task_id)  # Zoo has MuJoCo's tasks at the version before
    zoo = zoo_settings(f"stable_baselines3.{agent.upper()}", {"id": listed_id})
    settings, policy = zoo["agent"]["kwargs"], zoo["agent"]["kwargs"].get("policy_kwargs", {})
    for key, value in settings.items():
        if str(value).startswith("lin_"):
            settings[key] = lambda left, start=float(value[4:]): start * left
    if policy.get("activation_fn") == "torch.nn.ReLU":
        module, name = ("jax.nn", "relu") if library == "sbx" else ("torch.nn", "ReLU")
        policy["activation_fn"] = getattr(importlib.import_module(module), name)
    env = make_vec_env(task_id, zoo["agent"]["num_envs"], seed)
    judge = make_vec_env(task_id, episodes)
    if zoo["agent"]["normalise_observations"]:
        env = VecNormalize(env, gamma=settings["gamma"])
        judge = VecNormalize(judge, training=False, norm_reward=False)
    model = getattr(importlib.import_module(library), agent.upper())(env=env, seed=seed, **settings)

    def validate() -> float:
        sync_envs_normalization(env, judge)
        judge.seed(10**6)
        return float(evaluate_policy(model, judge, episodes)[0])

    return model, zoo["train"]["steps"], validate


def learning_curve(library: str, agent: str, task_id: str, seed: str, limit: str) -> dict[str, Any]:
    """Validations at even CPU times, which are not counted, until the budget or the limit ends."""
    model, budget, validate = zoo_model(library, agent, task_id, int(seed), CURVE_EPISODES)
    curve, untimed_s = [], 0.0

    def add_point() -> None:
        nonlocal untimed_s
        began = time.process_time()
        curve.append((began - untimed_s, validate()))
        untimed_s += time.process_time() - began

    def go_on(*_: object) -> bool:
        due_s = float(limit) * (len(curve) + 1) / CURVE_POINTS
        if time.process_time() - untimed_s > due_s:
            add_point()
        return len(curve) < CURVE_POINTS

    model.learn(budget, go_on)
    if len(curve) < CURVE_POINTS:
        add_point()
    return {"curve": curve, "steps": model.num_timesteps}


def time_to_score(library: str, agent: str, task_id: str, *numbers: str) -> dict[str, Any]:
    """The seconds to the first check that meets the target, and to the end of the budget.

    The checks are not timed. What lies beyond the limit is infinite.
    """
    target, seed, limit_s = float(numbers[0]), int(numbers[1]), float(numbers[2])
    model, budget, validate = zoo_model(library, agent, task_id, seed, CHECK_EPISODES)
    first_s, untimed_s, checks = math.inf, 0.0, 0

    def elapsed_s() -> float:
        return time.perf_counter() - STARTED - untimed_s

    def go_on(*_: object) -> bool:
        nonlocal first_s, untimed_s, checks
        now_s = elapsed_s()
        if now_s < limit_s < first_s and model.num_timesteps * CHECKS // budget > checks:
            checks += 1
            if validate() >= target:
                first_s = now_s
            untimed_s += elapsed_s() - now_s
        return now_s < limit_s

    model.learn(budget, go_on)
    return {"first_s": first_s, "whole_s": elapsed_s() if elapsed_s() < limit_s else math.inf}


def _started(seed: str, overrides: tuple[str, ...], cores: int = 1) -> tuple[Any, Any]:
    """The config of a command line, and its training environment."""
    import torch

    from rlexp.config.composer import Composer
    from rlexp.config.overrides import parse_single
    from rlexp.config.planning import run_config
    from rlexp.config.search_path import use_modules_in
    from rlexp.core.task import Setup

    torch.set_num_threads(1)
    use_modules_in(OWN)
    config = run_config(Composer().compose([*map(parse_single, overrides)]).tree)
    env = config.env.make_env(Setup(config.agent.num_envs, config.reward, cores=cores))
    env.reset(seed=int(seed))
    return config, env


def steps_per_second(contender: str, seed: str, *overrides: str) -> dict[str, Any]:
    """A contender is a library, rlexp:2 on two cores, or LIBRARY:defaults or LIBRARY:singles.

    The last two take unbatched tasks.
    """
    from twins import twin

    from rlexp.agents.stock.adapter import Adapter
    from rlexp.cli.api import SingleEnv
    from rlexp.core.task import Setup

    library, _, kind = contender.partition(":")
    cores, kind = (int(kind), "") if kind.isdigit() else (1, kind)
    config, env = _started(seed, overrides, cores)
    agent = config.agent

    def single() -> SingleEnv:
        return SingleEnv(config.env.make_env(Setup(1, config.reward)))

    if library == "rlexp":
        model, advance = None, agent.learner(env, int(seed), 10**9, config.device).advance
    else:
        if kind == "defaults":
            stock = getattr(importlib.import_module(library), agent.stock_model)
            model, chunk = stock("MlpPolicy", single(), seed=int(seed)), 50
        else:
            task = DummyVecEnv([single] * agent.num_envs) if kind == "singles" else Adapter(env)
            model, chunk = twin(library, agent, env.interface, task, int(seed))
        advance = partial(model.learn, chunk, reset_num_timesteps=False)

    def steps() -> int:
        return model.num_timesteps if model else env.steps

    def rates_over(duration_s: float) -> dict[str, float]:
        first_step, began, began_cpu = steps(), time.perf_counter(), time.process_time()
        while time.perf_counter() - began < duration_s:
            advance()
        taken = steps() - first_step
        return {
            "steps_per_s": taken / (time.perf_counter() - began),
            "steps_per_cpu_s": taken / (time.process_time() - began_cpu),
        }

    while steps() <= (getattr(model or agent, "learning_starts", 0) or 0) + agent.num_envs * (
        not kind
    ):
        advance()  # past the random actions, and JAX's compilation
    rates_over(WARM_UP_S)
    return rates_over(TIMED_S)


def stock_score(limit_s: str, seed: str, *overrides: str) -> dict[str, Any]:
    """Stable-Baselines3 with published settings and rlexp's CNN, after `limit_s` CPU seconds.

    PPO's schedules run by that clock, so that they end with it. The test is not timed.
    """
    import stable_baselines3
    from twins import SameCnn

    from rlexp.agents.stock.adapter import Adapter
    from rlexp.experiment.evaluation import start_episodes, suite_env

    def time_left() -> float:
        return max(0.0, 1 - time.process_time() / float(limit_s))

    is_ppo = "agent=ppo" in overrides
    config, env = _started(seed, (*overrides, f"agent.num_envs={8 if is_ppo else 1}"))
    task, (picture,) = Adapter(env), config.agent.inputs(env.interface).pictures
    cnn = {"features_extractor_class": SameCnn, "features_extractor_kwargs": {"picture": picture}}
    common = {"policy": "CnnPolicy", "env": task, "seed": int(seed)}
    common["policy_kwargs"] = cnn | {"net_arch": []}
    if is_ppo:  # RL Zoo's settings for Atari
        model = stable_baselines3.PPO(
            **common, n_steps=128, n_epochs=4, batch_size=256, ent_coef=0.01,
            learning_rate=lambda _: 2.5e-4 * time_left(), clip_range=lambda _: 0.1 * time_left(),
        )  # fmt: skip
    else:  # the settings of MinAtar's own DQN, but Stable-Baselines3's one update in four steps
        model = stable_baselines3.DQN(
            **common, learning_rate=2.5e-4, batch_size=32, buffer_size=100_000,
            learning_starts=5000, target_update_interval=1000, exploration_final_eps=0.1,
            exploration_fraction=100_000 / 10**9,
        )  # fmt: skip
    model.learn(10**9, lambda *_: time_left() > 0)

    suite = config.chosen_suites()[0]
    test = suite_env(config, suite, suite.episodes, None)
    start_episodes(test, np.zeros(suite.episodes, int), np.arange(suite.episodes), config.test_seed)
    while test.live.any():
        test.play(model.predict(task.layout.observations(test.obs), deterministic=True)[0])
    return {"return": float(test.totals[:, 0].mean()), "steps": model.num_timesteps}


if __name__ == "__main__":
    mode, *arguments = sys.argv[1:]
    modes = {"score": time_to_score, "rate": steps_per_second, "stock": stock_score}
    modes["curve"] = learning_curve
    print(json.dumps(modes[mode](*arguments)))
