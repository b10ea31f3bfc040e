"""A replay buffer with n-step returns that keeps each observation once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlexp.agents.deep.normaliser import Normaliser, StoredObs
from rlexp.core.agent import Tree
from rlexp.core.jit import inner
from rlexp.core.streams import draw_index

# What a row holds. The latest observation, and one at a time limit, start no transition.
_OBSERVATION_ONLY, _TRANSITION, _TERMINAL_TRANSITION = range(3)
# Longer returns carry the cost of a fall back quickly. Without falls they only rush the policy.
_N_STEPS_WITH_TERMINATIONS = 3


class Transitions(NamedTuple):
    """A batch for an off-policy loss, with observations and rewards normalised."""

    obs: Tensor  # (batch, inputs)
    actions: Tensor  # (batch,) of indices, or (batch, size) from -1 to 1
    rewards: Tensor  # (batch,), summed over up to `n_steps` steps
    next_obs: Tensor  # after those steps
    discounts: Tensor  # (batch,): γ to the number of those steps, or 0 if the episode terminated


class Step(NamedTuple):
    """One step of every environment."""

    obs: StoredObs  # after any reset
    rewards: np.ndarray
    ended: np.ndarray
    truncated_slots: np.ndarray  # those that a time limit ended, so their value is bootstrapped
    final_obs: StoredObs  # of those slots


class ReplayBuffer:
    """Holds raw values, and normalises them as it samples.

    Rows are interleaved by environment, so a transition's next observation lies `num_envs` rows on.
    """

    def __init__(
        self, size: int, first_obs: StoredObs, action_shape: tuple[int, ...],
        n_steps: int | None, normaliser: Normaliser, key: int,
    ) -> None:  # fmt: skip
        count = len(first_obs.floats)
        rows = (max(1, size // count) + 2) * count
        self.obs = StoredObs.zeros(rows, normaliser.inputs)
        self.obs.floats[:count], self.obs.bytes[:count] = first_obs
        self.actions = np.zeros((rows, *action_shape), np.float32 if action_shape else np.int64)
        self.rewards, self.kinds = np.zeros(rows, np.float32), np.zeros(rows, np.uint8)
        self.latest = np.arange(count)  # each environment's row, counted without wrapping round
        self.stream = np.array([key], np.uint64)
        self.n_steps, self.normaliser = n_steps or 1, normaliser
        self._awaits_termination = n_steps is None
        self._slots = np.arange(count)
        self._ahead: tuple[Transitions, np.ndarray] | None = None

    def add(self, actions: np.ndarray, step: Step) -> None:
        _complete_transitions(
            self.actions.reshape(len(self.kinds), -1), self.rewards, self.kinds, self.latest,
            actions.reshape(len(actions), -1), step.rewards, step.ended, step.truncated_slots,
        )  # fmt: skip
        if self._awaits_termination and np.count_nonzero(step.ended) > len(step.truncated_slots):
            self.n_steps, self._awaits_termination = _N_STEPS_WITH_TERMINATIONS, False
        if len(step.truncated_slots):
            self._append(step.truncated_slots, step.final_obs)
        self._append(self._slots, step.obs)

    def sample_ahead(self, batch_size: int) -> None:
        """Does the work of the next `sample` now. Nothing may be added before that."""
        before = self.stream.copy()
        self._ahead = self.sample(batch_size), self.stream
        self.stream = before  # so that a checkpoint is the same with or without it

    def sample(self, batch_size: int) -> Transitions:
        if self._ahead:
            (batch, self.stream), self._ahead = self._ahead, None
            return batch
        rows = np.empty(2 * batch_size, np.int64)  # of the observations, then of the next ones
        rewards, discounts = np.empty(batch_size, np.float32), np.empty(batch_size, np.float32)
        _sample(
            self.rewards, self.kinds, len(self.latest), self._rows_used(), self.stream,
            self.n_steps, self.normaliser.gamma, *self.normaliser.reward_range(), rows, rewards,
            discounts,
        )  # fmt: skip
        obs, actions = self.normaliser.rows(self.obs, rows), self.actions.take(rows[:batch_size], 0)
        parts = (obs[:batch_size], actions, rewards, obs[batch_size:], discounts)
        return Transitions(*map(torch.from_numpy, parts))

    def excerpt(self, max_bytes: int) -> Tree:
        """Transitions from all over the buffer, as many as fit into `max_bytes`."""
        rows = np.flatnonzero(self.kinds != _OBSERVATION_ONLY)
        row_bytes = 2 * sum(array[0].nbytes for array in self._arrays())
        count = min(len(rows), max_bytes // row_bytes)
        rows = rows[np.linspace(0, len(rows) - 1, count).astype(int)]
        following = (rows + len(self.latest)) % len(self.kinds)
        taken = [array[rows] for array in self._arrays()]
        return {"transitions": taken, "next_obs": [part[following] for part in self.obs]}

    def add_excerpt(self, excerpt: Tree, obs: StoredObs) -> None:
        """Each transition becomes an episode of one step. `obs` is where the environments stand."""
        floats, pixels, actions, rewards, kinds = excerpt["transitions"]
        count, ended = len(self.latest), np.ones(len(self.latest), bool)
        for first in range(0, min(len(kinds), len(self.kinds) // 4) - count + 1, count):
            rows = first + self._slots
            self._append(self._slots, StoredObs(floats[rows], pixels[rows]))
            cut = np.flatnonzero(kinds[rows] == _TRANSITION)
            final_obs = StoredObs(*(part[rows[cut]] for part in excerpt["next_obs"]))
            self.add(actions[rows], Step(obs, rewards[rows], ended, cut, final_obs))

    def state(self) -> Tree:
        arrays = [array[: self._rows_used()] for array in self._arrays()]
        return {"arrays": arrays, "latest": self.latest, "stream": self.stream, "n": self.n_steps}

    def load_state(self, state: Tree, obs: StoredObs) -> None:
        """`obs` is where the environments now stand."""
        self.latest[:], self.stream[:] = state["latest"], state["stream"]
        self.n_steps = state.get("n", self.n_steps)
        for array, saved in zip(self._arrays(), state.pop("arrays"), strict=True):
            array[: len(saved)] = saved
        # A Gymnasium task resumes with fresh episodes, so its old ones count as truncated.
        rows = self.latest % len(self.kinds)
        differs = [(kept[rows] != now).any(1) for kept, now in zip(self.obs, obs, strict=True)]
        moved = np.flatnonzero(differs[0] | differs[1])
        self._append(moved, StoredObs(obs.floats[moved], obs.bytes[moved]))

    def _append(self, slots: np.ndarray, obs: StoredObs) -> None:
        _append(*self.obs, self.kinds, self.latest, slots, *obs)

    def _arrays(self) -> list[np.ndarray]:
        return [*self.obs, self.actions, self.rewards, self.kinds]

    def _rows_used(self) -> int:
        return min(int(self.latest.max()) + 1, len(self.kinds))


@inner
def _complete_transitions(
    all_actions: np.ndarray, all_rewards: np.ndarray, kinds: np.ndarray, latest: np.ndarray,
    actions: np.ndarray, rewards: np.ndarray, ended: np.ndarray, truncated_slots: np.ndarray,
) -> None:  # fmt: skip
    """Make a transition of each environment's latest observation."""
    for i in range(len(latest)):
        row = latest[i] % len(kinds)
        _copy(actions[i], all_actions[row])
        all_rewards[row] = rewards[i]
        kinds[row] = _TERMINAL_TRANSITION if ended[i] else _TRANSITION
    for i in truncated_slots:
        kinds[latest[i] % len(kinds)] = _TRANSITION


@inner
def _append(
    all_floats: np.ndarray, all_bytes: np.ndarray, kinds: np.ndarray, latest: np.ndarray,
    slots: np.ndarray, floats: np.ndarray, pixels: np.ndarray,
) -> None:  # fmt: skip
    for k, i in enumerate(slots):
        latest[i] += len(latest)
        row = latest[i] % len(kinds)
        kinds[row] = _OBSERVATION_ONLY
        _copy(floats[k], all_floats[row])
        _copy(pixels[k], all_bytes[row])


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@inner
def _sample(
    all_rewards: np.ndarray, kinds: np.ndarray, num_envs: int, rows_used: int, stream: np.ndarray,
    n_steps: int, gamma: float, reward_factor: float, max_reward: float, rows: np.ndarray,
    rewards: np.ndarray, discounts: np.ndarray,
) -> None:  # fmt: skip
    for b in range(len(rewards)):
        row = draw_index(stream, 0, rows_used)
        while kinds[row] == _OBSERVATION_ONLY:
            row = draw_index(stream, 0, rows_used)
        rows[b] = row
    for b in range(len(rewards)):
        row, total, discount = rows[b], 0.0, 1.0
        for _ in range(n_steps):
            total += discount * min(max(all_rewards[row] * reward_factor, -max_reward), max_reward)
            terminated = kinds[row] == _TERMINAL_TRANSITION
            discount = 0.0 if terminated else discount * gamma
            row += num_envs if row + num_envs < len(kinds) else num_envs - len(kinds)
            if terminated or kinds[row] == _OBSERVATION_ONLY:
                break
        rows[len(rewards) + b], rewards[b], discounts[b] = row, total, discount
