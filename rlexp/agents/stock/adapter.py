"""Presents a batched task to Stable-Baselines3 as a `VecEnv`."""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from rlexp.agents.stock.space_layout import Observations, SpaceLayout
from rlexp.core.batched import BatchedEnv


class Adapter(VecEnv):
    """Steps an environment that has already been seeded and reset."""

    render_mode = None

    def __init__(
        self, env: BatchedEnv, layout: SpaceLayout | None = None, reward_scale: float = 1.0, *,
        rescales: bool = False,
    ) -> None:  # fmt: skip
        """With `rescales`, the algorithm's actions run from -1 to 1, whatever the task's bounds."""
        self.env, self.reward_scale, self.rescales = env, reward_scale, rescales
        self.layout = layout or SpaceLayout(env.interface)
        self._has_stepped = False
        # A model seeds its spaces and samples from them, so no two models may share one.
        actions = Box(-1, 1, env.interface.actions.shape) if rescales else env.interface.actions
        super().__init__(env.num_envs, deepcopy(self.layout.space), deepcopy(actions))

    def in_task_units(self, actions: np.ndarray) -> np.ndarray:
        if not self.rescales:
            return actions
        space: Any = self.env.interface.actions
        return (space.low + (actions + 1) / 2 * (space.high - space.low)).clip(
            space.low, space.high
        )

    def reset(self) -> Observations:
        """Before the first step this changes nothing, so that resumed episodes go on."""
        if self._has_stepped:
            self.env.reset()
        return self.layout.observations(self.env.obs)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = self.in_task_units(actions)

    def step_wait(self) -> tuple[Observations, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        self._has_stepped = True
        obs, rewards, terminated, truncated, info = self.env.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for slot in dones.nonzero()[0]:
            last = self.layout.observations(info["final_obs"][slot, None])
            last = {k: v[0] for k, v in last.items()} if isinstance(last, dict) else last[0]
            # Stable-Baselines3 bootstraps from the last observation where this flag is set.
            infos[slot]["TimeLimit.truncated"] = not terminated[slot]
            infos[slot]["terminal_observation"] = last
        rewards = (rewards * self.reward_scale).astype(np.float32)
        return self.layout.observations(obs), rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        if not self.layout.mask_columns:
            return np.ones((self.num_envs, getattr(self.action_space, "n", 0)), bool)
        return self.env.obs[:, self.layout.mask_columns] != 0

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("A batch has no separate environments.")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Calls a method that answers for the whole batch, such as `action_masks`."""
        answers = getattr(self, method_name)(*args, **kwargs)
        return [answers[slot] for slot in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
