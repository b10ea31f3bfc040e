"""Policies with memory, and a proxy for a policy that changes during training."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from rlexp.core.task import Policy


class RecurrentPolicy(ABC):
    """Keeps a state for each row of its batches. With a `state_size` of 0 it has no memory."""

    state_size: int
    _state: np.ndarray | None = None

    @abstractmethod
    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The actions and the next state. A state is float32, and zero as an episode starts."""

    def __call__(self, obs: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The actions of `rows`. The other rows keep their state."""
        if self._state is None or not self.state_size:
            self._state = np.zeros((len(obs), self.state_size), np.float32)
        if len(obs) != len(self._state):
            raise ValueError(
                f"This policy remembers {len(self._state)} episodes, but was given {len(obs)} "
                "observations. Call its reset() first."
            )
        actions, self._state[rows] = self.step(obs[rows], self._state[rows])
        return actions

    def reset(self, rows: np.ndarray | None = None) -> None:
        """Forget the past of these rows, given as indices or as a mask, or of all."""
        if rows is None or self._state is None:
            self._state = None
        else:
            self._state[rows] = 0.0


class PolicyProxy:
    """Acts as the policy that `current` returns at the time, as self-play needs."""

    def __init__(self, current: Callable[[], Policy]) -> None:
        self.current = current

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return self.current()(obs)
