"""A batch of one, as a plain Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from rlexp.core.batched import BatchedEnv


class SingleEnv(gymnasium.Env):
    """At the end of an episode, `info` holds `is_success` and the task's metrics."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 25}  # noqa: RUF012

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        self.batch, self.render_mode = batch, render_mode
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self._actions = np.zeros(batch.action_space.shape or (), batch.action_space.dtype)
        self._scene = batch.task.scene(batch) if render_mode else None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self.batch.reset(seed=seed)[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        self._actions[0] = action
        rewards, ended = batch.play(self._actions)
        info = {}
        if len(ended):
            metrics = {name: column.item() for name, column in batch.episode_metrics().items()}
            info = {"is_success": batch.success.item(), **metrics}
        ends = batch.terminated.item(), batch.truncated.item()
        return batch.obs[0].copy(), rewards.item(), *ends, info

    def render(self) -> Any:
        return None if self._scene is None else self._scene.picture()
