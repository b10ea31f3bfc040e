"""Presents a batched task to Stable-Baselines3."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from rlexp.core.batched import BatchedEnv


class Adapter(VecEnv):
    """Shows the model the chosen features of an environment that is already running."""

    def __init__(
        self, env: BatchedEnv, features: Sequence[str] | None, reward_scale: float
    ) -> None:
        self.env, self.reward_scale = env, reward_scale
        self.columns = slice(None) if features is None else env.interface.columns(features)
        space = env.interface.observations
        observations = Box(space.low[self.columns], space.high[self.columns])
        self._no_news: dict[str, Any] = {}
        super().__init__(env.num_envs, observations, env.interface.actions)

    def reset(self) -> np.ndarray:
        return self.env.obs[:, self.columns].copy()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        obs, rewards, terminated, _, info = self.env.step(self._actions)
        done = info["_final_obs"]
        infos = [self._no_news] * self.num_envs
        for slot in done.nonzero()[0]:
            infos[slot] = {
                "terminal_observation": info["final_obs"][slot, self.columns].copy(),
                "TimeLimit.truncated": not terminated[slot],
            }
        return obs[:, self.columns], (rewards * self.reward_scale).astype(np.float32), done, infos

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
