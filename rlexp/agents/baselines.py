"""Agents that do not learn, scored through the same launcher as those that do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rlexp.core.actions import random_actions
from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Interface, Policy, Task

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class Random(Agent):
    """Acts uniformly at random."""

    learns = False
    honours_masks = True

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        rng = np.random.default_rng(weights["seed"])
        return lambda obs: random_actions(interface.actions, len(obs), rng, interface.masks(obs))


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
