"""Presents a batched task to Stable-Baselines3."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from rlexp.core.batched import BatchedEnv


class Step(NamedTuple):
    """One step of every environment."""

    obs: np.ndarray  # after any reset
    rewards: np.ndarray
    ended: np.ndarray
    cut_short: np.ndarray  # the slots that a time limit ended, whose futures keep their value
    final_obs: np.ndarray  # of those slots


class Adapter(VecEnv):
    """Shows a model the chosen features of an environment that is already running."""

    def __init__(
        self, env: BatchedEnv, features: Sequence[str] | None = None, reward_scale: float = 1.0
    ) -> None:
        self.env, self.reward_scale = env, reward_scale
        self.columns = env.interface.columns(features)
        self._sees_all = features is None
        space = env.interface.observations
        observations = Box(space.low[self.columns], space.high[self.columns])
        super().__init__(env.num_envs, observations, env.interface.actions)

    def reset(self) -> np.ndarray:
        return self._seen(self.env.obs.copy())

    def play(self, actions: np.ndarray) -> Step:
        """A step in arrays alone. A dictionary for each environment would cost more than it."""
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        cut_short = (truncated > terminated).nonzero()[0]
        final_obs = self._seen(info["final_obs"].take(cut_short, axis=0))
        rewards = (rewards * self.reward_scale).astype(np.float32)
        return Step(self._seen(obs), rewards, info["_final_obs"], cut_short, final_obs)

    def _seen(self, obs: np.ndarray) -> np.ndarray:
        return obs if self._sees_all else obs.take(self.columns, axis=1)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        step = self.play(self._actions)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for slot, obs in zip(step.cut_short, step.final_obs, strict=True):
            infos[slot] = {"terminal_observation": obs, "TimeLimit.truncated": True}
        return step.obs, step.rewards, step.ended, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("A batch has no separate environments.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        raise NotImplementedError("A batch has no separate environments.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
