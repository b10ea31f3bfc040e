"""The greedy policy of a stock model's checkpoint."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from rlexp.agents.random_generators import Generators
from rlexp.agents.stock.adapter import Adapter
from rlexp.agents.stock.builder import (
    algorithm_class,
    build_model,
    layout_for,
    parameters,
    rescales,
)
from rlexp.agents.stock.checkpoints import write_weights
from rlexp.agents.stock.settings import StockSettings
from rlexp.core.agent import Tree
from rlexp.core.policies import RecurrentPolicy
from rlexp.core.task import Interface

# Torch's rounding depends on the batch size, so the network always gets batches of this size.
_BATCH = 32


class StockPolicy(RecurrentPolicy):
    """Acts through the algorithm's own `predict`.

    Its state, if any, is sb3-contrib's: a tuple of arrays of shape (layers, batch, units).
    """

    def __init__(self, agent: StockSettings, weights: Tree | None, interface: Interface) -> None:
        self.layout = layout_for(agent, interface)
        # The model only acts, so it needs neither a task nor room in its replay buffer.
        if "buffer_size" in parameters(algorithm_class(agent)):
            agent = agent.model_copy(update={"kwargs": agent.kwargs | {"buffer_size": 1}})
        stub: Any = SimpleNamespace(interface=interface, num_envs=agent.num_envs)
        with Generators(0):
            self.adapter = Adapter(stub, self.layout, rescales=rescales(agent, interface))
            self.model = build_model(agent, self.adapter, None, "cpu")
            _, states = self._predict(np.zeros((2, interface.width), np.float32), None)
        self._layers = [len(state) for state in states or ()]
        self._sizes = [state.size // 2 for state in states or ()]
        self.state_size = sum(self._sizes)
        if weights is not None:
            write_weights(self.model, weights)

    def step(self, obs: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actions, next_state = [], np.empty_like(state)
        for first in range(0, len(obs), _BATCH):
            rows = np.arange(first, first + _BATCH).clip(max=len(obs) - 1)
            chosen, states = self._predict(obs[rows], self._unpacked(state[rows]))
            actions.append(chosen)
            if states:
                next_state[rows] = np.hstack([s.swapaxes(0, 1).reshape(_BATCH, -1) for s in states])
        return self.adapter.in_task_units(np.concatenate(actions)[: len(obs)]), next_state

    def _unpacked(self, state: np.ndarray) -> tuple[np.ndarray, ...] | None:
        if not self.state_size:
            return None
        parts = zip(np.hsplit(state, np.cumsum(self._sizes)[:-1]), self._layers, strict=True)
        return tuple(part.reshape(_BATCH, layers, -1).swapaxes(0, 1) for part, layers in parts)

    def _predict(self, rows: np.ndarray, states: Any) -> tuple[np.ndarray, Any]:
        obs, masks = self.layout.observations(rows), {}
        if normaliser := self.model.get_vec_normalize_env():
            obs = normaliser.normalize_obs(obs)
        if self.layout.mask_columns:
            masks = {"action_masks": rows[:, self.layout.mask_columns] != 0}
        return self.model.predict(obs, states, deterministic=True, **masks)
