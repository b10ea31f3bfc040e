"""The steps that an on-policy agent collects between two updates."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rlexp.agents.deep.normaliser import Normaliser, StoredObs
from rlexp.agents.deep.optimiser import on_device


class Minibatch(NamedTuple):
    """With memory, its rows are the first step of each sequence, then the second, and so on."""

    obs: Tensor  # (batch, inputs), normalised
    actions: Tensor  # (batch,) of indices, or (batch, size) before they were clipped
    state: Tensor  # (sequences, state size): the memory before each sequence
    starts: Tensor  # (batch,), as are the rest: 1 at the first step of an episode
    log_probs: Tensor  # of the actions, when they were taken
    values: Tensor  # when the actions were taken
    advantages: Tensor
    returns: Tensor
    teacher_actions: Tensor  # as `actions`; zeros without agent.teacher


class Rollout:
    """Arrays of (steps, environments)."""

    def __init__(
        self, shape: tuple[int, int], action_shape: tuple[int, ...], state_size: int,
        sequence_steps: int, normaliser: Normaliser, device: str,
    ) -> None:  # fmt: skip
        self.shape, self.normaliser, self.device = shape, normaliser, device
        self.sequence_steps = min(sequence_steps, shape[0]) if state_size else 1
        self.obs = StoredObs.zeros(shape[0] * shape[1], normaliser.inputs)
        self.actions = np.zeros((*shape, *action_shape), np.float32 if action_shape else np.int64)
        self.teacher_actions = np.zeros_like(self.actions)
        self.states = np.zeros((*shape, state_size), np.float32)
        self.rewards = np.zeros(shape, np.float32)
        self._scalars = np.zeros((5, *shape), np.float32)
        self.starts, self.log_probs, self.values, self.advantages, self.returns = self._scalars

    def store_obs(self, t: int, rows: np.ndarray, stored: StoredObs) -> None:
        """Floats are stored as the policy saw them, since the running statistics change."""
        span = slice(t * self.shape[1], (t + 1) * self.shape[1])
        self.obs.floats[span] = rows[:, : stored.floats.shape[1]]
        self.obs.bytes[span] = stored.bytes

    def estimate_advantages(
        self, last_values: np.ndarray, last_starts: np.ndarray, gamma: float, gae_lambda: float
    ) -> None:
        """A_t = δ_t + γ λ A_t+1 within an episode, with δ_t = r_t + γ V_t+1 − V_t."""
        discounts = gamma * (1 - np.vstack([self.starts[1:], last_starts]))
        errors = self.rewards + discounts * np.vstack([self.values[1:], last_values]) - self.values
        advantage = np.zeros_like(last_values)
        for t in reversed(range(len(errors))):
            advantage = self.advantages[t] = errors[t] + gae_lambda * discounts[t] * advantage
        self.returns[:] = self.advantages + self.values

    def minibatches(self, batch_size: int) -> Iterator[Minibatch]:
        """One epoch, in a random order. Without memory, a sequence is a single step."""
        (steps, count), length = self.shape, self.sequence_steps
        # If the length does not divide the rollout, the last sequence overlaps the one before.
        first_steps = np.minimum(np.arange(0, steps, length), steps - length)
        firsts = (first_steps[:, None] * count + np.arange(count)).ravel()
        firsts = firsts[torch.randperm(len(firsts)).numpy()]
        sequences, offsets = max(1, batch_size // length), count * np.arange(length)[:, None]
        actions = self.actions.reshape(steps * count, *self.actions.shape[2:])
        taught = self.teacher_actions.reshape(actions.shape)
        states, scalars = self.states.reshape(steps * count, -1), self._scalars.reshape(5, -1)
        for start in range(0, len(firsts), sequences):
            chosen = firsts[start : start + sequences]
            rows = (offsets + chosen).ravel()
            obs = self.normaliser.rows(self.obs, rows, is_scaled=True)
            parts = (obs, actions.take(rows, 0), states.take(chosen, 0), *scalars.take(rows, 1))
            tensors = map(torch.from_numpy, (*parts, taught.take(rows, 0)))
            yield on_device(Minibatch(*tensors), self.device)
