"""Tabular Q-learning (Watkins, 1989), over discrete features or features cut into bins."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

import psutil
from gymnasium.spaces import Discrete

from rlexp.agents.q_settings import QSettings
from rlexp.core.agent import Learner, Tree
from rlexp.core.errors import InputError
from rlexp.core.task import Interface, Policy, Task

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class Q(QSettings):
    family = "q"
    honours_masks = True
    heavy_modules = ("rlexp.agents.q_table",)
    action_spaces = (Discrete,)
    shape_settings = ("features", "bins")

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        states, actions = self.shape(interface)
        return states * (4 * actions + 5)  # the values, a mark for visits and the greedy action

    def check(self, task: Task) -> None:
        super().check(task)
        interface = task.interface()
        needed, present = self.memory_bytes(interface, 0), psutil.virtual_memory().total
        if needed > present:
            states, actions = self.shape(interface)
            raise InputError(
                f"agent={self.name} would need a table of {Decimal(states):.3g} states by "
                f"{actions} actions, or {Decimal(needed) / 10**9:.3g} GB, and this machine has "
                f"{present / 1e9:.1f} GB. Choose fewer agent.features or agent.bins, or agent=dqn."
            )

    def policy(self, weights: Tree, interface: Interface) -> Policy:
        from rlexp.agents.q_table import TablePolicy

        return TablePolicy(weights, interface)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.q_table import TableLearner

        return TableLearner(self, env, seed, total_steps)
