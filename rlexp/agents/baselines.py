"""Agents that do not learn, scored through the same launcher as those that do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Interface, Policy, Task

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


def random_actions(space: Box | Discrete, count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform over the actions, and standard normal along any without bounds."""
    if isinstance(space, Discrete):
        return rng.integers(space.n, size=count)
    shape = (count, *space.shape)
    if space.is_bounded():
        return rng.uniform(space.low, space.high, shape).astype(np.float32)
    return rng.normal(size=shape).clip(space.low, space.high).astype(np.float32)


class Random(Agent):
    """Acts uniformly at random."""

    learns = False

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        rng = np.random.default_rng(weights["seed"])
        return lambda obs: random_actions(interface.actions, len(obs), rng)


class Scripted(Agent):
    """The task's own baseline of this name."""

    learns = False

    def check(self, task: Task) -> None:
        if self.name not in task.baselines:
            others = ", ".join(f"agent={name}" for name in ("random", *task.baselines))
            raise InputError(f"agent={self.name} cannot act in env={task.name}. Use {others}.")

    def policy_in(self, env: BatchedEnv, weights: Tree) -> Policy:
        return env.baseline(self.name)

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        raise InputError(
            f"agent={self.name} is a script that reads its task's state, so it has no policy to "
            "load. Use a run of an agent that learns."
        )
