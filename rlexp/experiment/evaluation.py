"""Scores an agent on a suite of seeded episodes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlexp.core.actions import random_actions
from rlexp.core.agent import Tree
from rlexp.core.batched import LENGTH, RETURN, BatchedEnv
from rlexp.core.policies import PolicyProxy, RecurrentPolicy
from rlexp.core.streams import stream_key
from rlexp.core.task import Columns, Policy, Setup, Suite, reset_policy
from rlexp.experiment.config import RunConfig
from rlexp.experiment.saved_agent import load_players


@dataclass(frozen=True)
class Outcome:
    episodes: Columns  # a row for each episode
    steps: Columns  # a row for each recorded step

    def means(self, case: str | None = None) -> dict[str, float | None]:
        """Over the episodes that have a value: only a finished lap has a lap time."""
        means, chosen = {}, case is None or self.episodes["case"] == case
        for name, column in self.episodes.items():
            if name != "episode" and column.dtype != object:
                values = column[~np.isnan(column) & chosen]
                means[name] = float(values.mean()) if len(values) else None
        return means

    def rows(self) -> Iterator[dict[str, Any]]:
        for values in zip(*(column.tolist() for column in self.episodes.values()), strict=True):
            yield dict(zip(self.episodes, values, strict=True))


def suite_env(
    config: RunConfig, suite: Suite, num_envs: int, own: Policy | None, cores: int = 1
) -> BatchedEnv:
    players = load_players(suite.players, config.env, own)
    env = config.env.make_env(
        Setup(num_envs, config.reward, suite=suite, players=players, cores=cores)
    )
    env.autoreset = False
    return env


def start_episodes(env: BatchedEnv, cases: np.ndarray, episodes: np.ndarray, seed: int) -> None:
    """An episode's stream follows from its case's name and its number, whatever runs beside it."""
    assert env.setup.suite is not None
    suite = env.setup.suite
    names = [suite.name] * len(suite.cases) if suite.is_itemised else suite.cases
    keys = [stream_key("test", seed, names[c], e) for c, e in zip(cases, episodes, strict=True)]
    spare = env.num_envs - len(keys)
    options = {
        "cases": np.pad(cases, (0, spare), "edge"),
        "keys": np.pad(np.array(keys, np.uint64), (0, spare), "edge"),
    }
    env.reset(seed=seed, options=options)
    env.live[len(keys) :] = False


class Evaluator:
    """Keeps a suite's environment, so that it can score one checkpoint after another."""

    def __init__(
        self, config: RunConfig, suite: Suite, num_envs: int | None = None, cores: int = 1
    ) -> None:
        self.config, self.suite = config, suite
        # Validation picks the checkpoint, so no test setting may reach it.
        self.seed = 0 if suite.name == "validation" else config.test_seed
        self.total = len(suite.cases) * suite.episodes
        batches = -(-self.total // config.env.evaluation_batch)
        num_envs = num_envs or -(-self.total // batches)
        self.env = suite_env(config, suite, num_envs, PolicyProxy(lambda: self.policy), cores)

    def set_weights(self, weights: Tree) -> None:
        """Build the policy that `act` uses from now on."""
        self.policy = self.config.agent.policy_in(self.env, weights)
        self._rng = np.random.default_rng(stream_key("epsilon", self.config.test_seed))

    def score(self, weights: Tree, *, recorded_episodes: int = 0) -> Outcome:
        """Records the steps of each case's first `recorded_episodes` episodes."""
        self.set_weights(weights)
        batches = []
        for first in range(0, self.total, self.env.num_envs):
            numbers = np.arange(first, min(first + self.env.num_envs, self.total))
            batches.append(self._run(*np.divmod(numbers, self.suite.episodes), recorded_episodes))
        return Outcome(_join([w.episodes for w in batches]), _join([w.steps for w in batches]))

    def _run(self, cases: np.ndarray, episodes: np.ndarray, recorded_episodes: int) -> Outcome:
        env, count = self.env, len(cases)
        start_episodes(env, cases, episodes, self.seed)
        reset_policy(self.policy)
        recorded = np.flatnonzero(episodes < recorded_episodes)
        pieces = [_record(env, recorded, None)] if len(recorded) else []
        while env.live.any():
            recorded = recorded[env.live[recorded]]
            actions = self.act()
            env.play(actions)
            if len(recorded):
                pieces.append(_record(env, recorded, actions))

        labels = {
            "suite": np.full(count, self.suite.name, object),
            "case": np.array(self.suite.cases, object)[cases],
            "episode": episodes,
        }
        results = {
            "return": env.totals[:, RETURN].copy(),
            "length": env.totals[:, LENGTH].astype(int),
            "success": env.success.astype(int),
            **env.episode_metrics(),
        }
        steps = _join(pieces)
        if steps:
            slots = steps.pop("slot")
            order = np.argsort(slots, kind="stable")
            steps = {name: column[order] for name, column in steps.items()}
            steps = {name: column[slots[order]] for name, column in labels.items()} | steps
        return Outcome(labels | {name: column[:count] for name, column in results.items()}, steps)

    def act(self) -> np.ndarray:
        actions = self._greedy_actions()
        if self.config.epsilon > 0 and self.suite.name != "validation":
            replaced = self._rng.random(len(actions)) < self.config.epsilon
            interface, obs = self.env.interface, self.env.obs[replaced]
            masks = interface.masks(obs)
            actions[replaced] = random_actions(interface.actions, len(obs), self._rng, masks)
        return actions

    def _greedy_actions(self) -> np.ndarray:
        """Leaves out the episodes that have ended, since a CNN costs more than the task."""
        env, policy, rows = self.env, self.policy, self.env.live.nonzero()[0]
        is_recurrent = isinstance(policy, RecurrentPolicy)
        needs_all = not self.config.agent.learns or (hasattr(policy, "reset") and not is_recurrent)
        if needs_all or len(rows) in (0, env.num_envs):
            return policy(env.obs)
        chosen = (
            policy(env.obs, rows) if isinstance(policy, RecurrentPolicy) else policy(env.obs[rows])
        )
        actions = np.zeros((env.num_envs, *chosen.shape[1:]), chosen.dtype)
        actions[rows] = chosen
        return actions


def _record(env: BatchedEnv, slots: np.ndarray, actions: np.ndarray | None) -> Columns:
    """The state of `slots`, with the action and the rewards that led to it."""
    width = math.prod(env.interface.actions.shape or ())
    names = env.action_names or ([f"action_{k}" for k in range(width)] if width > 1 else ["action"])
    taken = np.full((len(slots), width), np.nan) if actions is None else actions[slots]
    weighted = env.terms[slots] * env.weights + 0.0  # no negative zeros
    return {
        "slot": slots,
        "t": (env.totals[slots, LENGTH] * env.step_s).round(6),
        **{name: column[slots] for name, column in env.snapshot().items()},
        **dict(zip(names, taken.reshape(len(slots), width).T, strict=True)),
        "reward": weighted.sum(axis=1),
        **{f"reward_{term}": weighted[:, k] for k, term in enumerate(env.task.reward_terms)},
    }


def _join(parts: list[Columns]) -> Columns:
    parts = [part for part in parts if part]
    return {name: np.concatenate([p[name] for p in parts]) for name in (parts[0] if parts else ())}
