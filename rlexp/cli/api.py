"""rlexp's tasks as Gymnasium environments, configured as on the command line."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from rlexp.config.composer import Composer
from rlexp.config.overrides import parse_single
from rlexp.core.batched import BatchedEnv
from rlexp.core.task import Setup
from rlexp.experiment.config import build_config
from rlexp.experiment.saved_agent import load_players


class SingleEnv(gymnasium.Env):
    """A batch of one. At the end of an episode, `info` has `is_success` and the task's metrics."""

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


def make_vec(env: str, num_envs: int = 1, overrides: Sequence[str] = ()) -> BatchedEnv:
    """A batch of training environments, such as `make_vec("fsracing", 512, ["+aug=mirror"])`."""
    chosen = [parse_single(text) for text in (f"env={env}", "agent=random", *overrides)]
    config = build_config(Composer().compose(chosen).tree)
    config.env.check(config.aug)
    players = load_players(config.env.players(), config.env, None)
    return config.env.make_env(Setup(num_envs, config.reward, config.aug, players=players))


def make_env(env: str, overrides: Sequence[str] = (), render_mode: str | None = None) -> SingleEnv:
    """One environment over the same kernels, which never resets itself."""
    return SingleEnv(make_vec(env, 1, overrides), render_mode)


make_env.metadata = SingleEnv.metadata  # type: ignore[attr-defined]  # gym.make reads it
