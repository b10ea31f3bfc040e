"""A replay buffer with n-step returns that keeps each observation once."""

from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.type_aliases import ReplayBufferSamples

from rlexp.agents.sb3.adapter import Step
from rlexp.agents.sb3.normaliser import Normaliser
from rlexp.core.agent import Tree
from rlexp.core.jit import inner
from rlexp.core.streams import draw_index

# What a row holds. Nothing has followed the latest observation yet, nor one at a time limit.
ONLY_AN_OBSERVATION, TRANSITION, LAST_TRANSITION = range(3)


class Rings(NamedTuple):
    """Arrays of (row, environment). A transition's next observation lies in the following row."""

    obs: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    kinds: np.ndarray


class ReplayBuffer:
    """Holds raw values, and normalises them as it samples."""

    def __init__(
        self, size: int, first_obs: np.ndarray, action_width: int, n_steps: int,
        normaliser: Normaliser, key: int, device: torch.device,
    ) -> None:  # fmt: skip
        count, width = first_obs.shape
        shape = (max(1, size // count) + 2, count)
        self.rings = Rings(
            np.zeros((*shape, width), np.float32),
            np.zeros((*shape, action_width), np.float32),
            np.zeros(shape, np.float32),
            np.zeros(shape, np.uint8),
        )
        self.rings.obs[0] = first_obs
        self.written = np.zeros(count, np.int64)  # rows before each environment's latest
        self.stream = np.array([key], np.uint64)
        self.n_steps, self.normaliser, self.device = n_steps, normaliser, device

    def add(self, actions: np.ndarray, step: Step) -> None:
        actions = np.asarray(actions, np.float32).reshape(len(actions), -1)
        _add(*self.rings, self.written, actions, *step)

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        """`env` is there for the stock updates, which pass it."""
        obs = np.empty((2 * batch_size, self.rings.obs.shape[2]), np.float32)  # then the next
        actions = np.empty((batch_size, self.rings.actions.shape[2]), np.float32)
        scalars = np.empty((3, batch_size, 1), np.float32)
        _sample(
            *self.rings, self._rows_used(), self.stream, self.n_steps, self.normaliser.gamma,
            *self.normaliser.reward_range(), obs, actions, scalars,
        )  # fmt: skip
        obs = self.normaliser.observations(obs)
        parts = (obs[:batch_size], actions, obs[batch_size:], *scalars)
        return ReplayBufferSamples(*(torch.from_numpy(part).to(self.device) for part in parts))

    def state(self) -> Tree:
        rings = [ring[: self._rows_used()] for ring in self.rings]
        return {"rings": rings, "written": self.written, "stream": self.stream}

    def load_state(self, state: Tree, obs: np.ndarray) -> None:
        """`obs` is where the environments now stand."""
        self.written[:], self.stream[:] = state["written"], state["stream"]
        for ring, saved in zip(self.rings, state.pop("rings"), strict=True):
            ring[: len(saved)] = saved
        # A foreign task has started fresh episodes, so its old ones count as cut short.
        latest = self.rings.obs[self.written % len(self.rings.obs), np.arange(len(obs))]
        for i in np.flatnonzero((latest != obs).any(axis=1)).tolist():
            _append(self.rings.obs, self.rings.kinds, self.written, i, obs[i])

    def _rows_used(self) -> int:
        return min(int(self.written.max()) + 1, len(self.rings.obs))


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@inner
def _append(
    all_obs: np.ndarray, kinds: np.ndarray, written: np.ndarray, i: int, obs: np.ndarray
) -> None:
    written[i] += 1
    row = written[i] % len(kinds)
    kinds[row, i] = ONLY_AN_OBSERVATION
    _copy(obs, all_obs[row, i])


@inner
def _add(
    all_obs: np.ndarray, all_actions: np.ndarray, all_rewards: np.ndarray, kinds: np.ndarray,
    written: np.ndarray, actions: np.ndarray, obs: np.ndarray, rewards: np.ndarray,
    ended: np.ndarray, cut_short: np.ndarray, final_obs: np.ndarray,
) -> None:  # fmt: skip
    for i in range(len(written)):
        row = written[i] % len(kinds)
        _copy(actions[i], all_actions[row, i])
        all_rewards[row, i] = rewards[i]
        kinds[row, i] = LAST_TRANSITION if ended[i] else TRANSITION
    for k, i in enumerate(cut_short):
        kinds[written[i] % len(kinds), i] = TRANSITION
        _append(all_obs, kinds, written, i, final_obs[k])
    for i in range(len(written)):
        _append(all_obs, kinds, written, i, obs[i])


@inner
def _sample(
    all_obs: np.ndarray, all_actions: np.ndarray, all_rewards: np.ndarray, kinds: np.ndarray,
    rows: int, stream: np.ndarray, n_steps: int, gamma: float, reward_factor: float,
    largest_reward: float, obs: np.ndarray, actions: np.ndarray, scalars: np.ndarray,
) -> None:  # fmt: skip
    """`scalars` gets whether the episode terminated, the summed reward, and γ to the steps."""
    for b in range(len(actions)):
        while True:
            row, i = draw_index(stream, 0, rows), draw_index(stream, 0, kinds.shape[1])
            if kinds[row, i] != ONLY_AN_OBSERVATION:
                break
        _copy(all_obs[row, i], obs[b])
        _copy(all_actions[row, i], actions[b])
        total, discount, terminated = 0.0, 1.0, False
        for _ in range(n_steps):
            reward = all_rewards[row, i] * reward_factor
            total += discount * min(max(reward, -largest_reward), largest_reward)
            discount *= gamma
            terminated = kinds[row, i] == LAST_TRANSITION
            row = row + 1 if row + 1 < len(kinds) else 0
            if terminated or kinds[row, i] == ONLY_AN_OBSERVATION:
                break
        _copy(all_obs[row, i], obs[len(actions) + b])
        scalars[0, b, 0], scalars[1, b, 0], scalars[2, b, 0] = terminated, total, discount
