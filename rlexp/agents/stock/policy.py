"""The greedy policy of a stock model's checkpoint."""

from typing import Any

import numpy as np

from rlexp.agents.stock.isolation import OwnGenerators
from rlexp.agents.stock.model import idle_model, layout_for
from rlexp.agents.stock.settings import StockSettings
from rlexp.agents.stock.weights import write_weights
from rlexp.core.agent import Tree
from rlexp.core.task import Interface

# Torch rounds differently for each size of batch, so the network only ever sees this one.
_BATCH = 32


class StockPolicy:
    """Acts through the algorithm's own `predict`, whose state it keeps for each row."""

    def __init__(self, agent: StockSettings, weights: Tree, interface: Interface) -> None:
        with OwnGenerators():
            self.model = idle_model(agent, interface)
        write_weights(self.model, weights)
        self.layout = layout_for(agent, interface)
        self._states: dict[int, Any] = {}  # by the first row of each batch
        self._new_episodes: list[int] = []

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        padded = np.pad(obs, ((0, -len(obs) % _BATCH), (0, 0)), "edge")
        starts = np.isin(np.arange(len(padded)), self._new_episodes)
        self._new_episodes = []
        actions = [
            self._predict(padded[first : first + _BATCH], starts[first : first + _BATCH], first)
            for first in range(0, len(obs), _BATCH)
        ]
        return np.concatenate(actions)[: len(obs)]

    def _predict(self, rows: np.ndarray, starts: np.ndarray, first_row: int) -> np.ndarray:
        obs, masks = self.layout.observations(rows), {}
        if normaliser := self.model.get_vec_normalize_env():
            obs = normaliser.normalize_obs(obs)
        if self.layout.has_masks:
            masks = {"action_masks": self.layout.action_masks(rows, 0)}
        actions, self._states[first_row] = self.model.predict(
            obs, self._states.get(first_row), starts, deterministic=True, **masks
        )
        return actions

    def reset(self, rows: np.ndarray | None = None) -> None:
        if rows is None:
            self._states, self._new_episodes = {}, []
        else:
            self._new_episodes += list(rows)
