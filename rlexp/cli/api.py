"""rlexp's tasks as Gymnasium environments, configured as on the command line."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper

from rlexp.config.composer import Composer
from rlexp.config.overrides import Override, keys_among, parse_single
from rlexp.core.batched import BatchedEnv
from rlexp.core.errors import InputError
from rlexp.core.task import Setup, Task
from rlexp.experiment.config import RunConfig, build_config
from rlexp.experiment.saved_agent import load_players

_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"]}


class SingleEnv(gymnasium.Env):
    """A batch of one. At the end of an episode, `info` has `is_success` and the task's metrics."""

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        self.batch, self.render_mode = batch, render_mode
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self._actions = np.zeros(batch.action_space.shape or (), batch.action_space.dtype)
        self._scenes = _scenes(batch, render_mode)
        self.metadata = _METADATA | {"render_fps": batch.render_fps}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self.batch.reset(seed=seed)[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        self._actions[0] = action
        rewards, ended = batch.play(self._actions)
        info = {name: x.item() for name, x in _episode_results(batch).items()} if len(ended) else {}
        ends = batch.terminated.item(), batch.truncated.item()
        return batch.obs[0].copy(), rewards.item(), *ends, info

    def render(self) -> Any:
        return self._scenes[0].picture() if self._scenes else None

    def close(self) -> None:
        self.batch.close()


class VectorTask(VectorWrapper):
    """A batch with all of Gymnasium's vector contract, of which learners need only the quick part.

    Its other attributes are the batch's own.
    """

    env: BatchedEnv

    def __init__(self, batch: BatchedEnv, render_mode: str | None = None) -> None:
        super().__init__(batch)
        self._scenes = _scenes(batch, render_mode)
        self._results: dict[str, np.ndarray] = {}
        batch.render_mode, batch.before_reset = render_mode, self._keep_results
        own = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_fps": batch.render_fps}
        batch.metadata = _METADATA | own

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._results.clear()
        *outcome, info = self.env.step(actions)
        ended = info["_final_obs"]
        final_obs = np.zeros(info["final_obs"].shape, np.float32)
        final_obs[ended] = info["final_obs"][ended]
        info["final_obs"] = final_obs
        if ended.any():
            results = self._results or _episode_results(self.env)  # the latter without autoreset
            masked = {name: np.where(ended, x, np.zeros_like(x)) for name, x in results.items()}
            info["final_info"] = masked | {f"_{name}": ended for name in results}
            info["_final_info"] = ended
        return *outcome, info  # type: ignore[return-value]

    def render(self) -> Any:
        return tuple(scene.picture() for scene in self._scenes) or None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.env, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name == "env":
            super().__setattr__(name, value)
        else:
            setattr(self.env, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.env, self.render_mode)

    def _keep_results(self) -> None:
        self._results.update({name: x.copy() for name, x in _episode_results(self.env).items()})


def make_vec(
    env: str, num_envs: int = 1, overrides: Sequence[str] = (), render_mode: str | None = None
) -> VectorTask:
    """A batch of training environments, such as `make_vec("fsracing", 512, ["+aug=mirror"])`."""
    return VectorTask(_batch(env, num_envs, overrides), render_mode)


def make_env(env: str, overrides: Sequence[str] = (), render_mode: str | None = None) -> SingleEnv:
    """One environment over the same kernels, which never resets itself."""
    return SingleEnv(_batch(env, 1, overrides), render_mode)


make_env.metadata = _METADATA  # type: ignore[attr-defined]  # gym.make reads it


def _batch(env: str, num_envs: int, overrides: Sequence[str]) -> BatchedEnv:
    chosen = [parse_single(text) for text in (f"env={env}", "agent=random", *overrides)]
    config = build_config(Composer().compose(chosen).tree)
    _refuse_unused(chosen[2:], config.env)
    config.env.check(config.aug)
    players = load_players(config.env.players(), config.env, None)
    return config.env.make_env(Setup(num_envs, config.reward, config.aug, players=players))


def _refuse_unused(overrides: list[Override], task: Task) -> None:
    of_tests = [f"env.{key}" for key in task.test_settings]
    of_runs = RunConfig.model_fields.keys() - {"env", "reward", "aug"}
    for override in overrides:
        if keys_among(override, of_tests):
            raise InputError(
                f"{override} shapes only a run's tests, and this is the training environment. "
                f"Leave it out, or score a run with: python -m rlexp eval RUN {override}"
            )
        if keys_among(override, of_runs):
            raise InputError(
                f"{override} belongs to a run. An environment takes env.*, reward.* and +aug=, "
                "and gets its seed in `reset`."
            )


def _scenes(batch: BatchedEnv, render_mode: str | None) -> list[Any]:
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
    slots = range(batch.num_envs if render_mode else 0)
    return [batch.task.scene(batch.slot_view(slot)) for slot in slots]


def _episode_results(batch: BatchedEnv) -> dict[str, np.ndarray]:
    return {"is_success": batch.success, **batch.episode_metrics()}
