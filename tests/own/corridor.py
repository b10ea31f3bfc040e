"""A user's own task: walk right to the end of a slippery corridor."""

import numpy as np
from gymnasium.spaces import Discrete

from rlexp.core.batched import LENGTH, BatchedEnv
from rlexp.core.settings import Count
from rlexp.core.streams import draw_chance
from rlexp.core.task import Feature, Interface, Suite, Task


class Corridor(Task):
    reward_terms = ("goal", "step")

    cells: Count = 6
    """The length of the corridor."""

    def frame_interface(self):
        return Interface((Feature("cell", 0, self.cells, kind="integer"),), Discrete(2))

    def make_env(self, setup):
        return CorridorEnv(self, setup)

    def validation_suite(self):
        return Suite("validation", ("validation",), episodes=10)

    def test_suites(self):
        return [Suite("test", ("corridor",), episodes=20)]


class CorridorEnv(BatchedEnv):
    def _begin(self, slots):
        self.frame[slots] = 0

    def _advance(self, actions):
        for i in np.flatnonzero(self.live):
            move = 0 if draw_chance(self.streams, i, 0.1) else 2 * actions[i] - 1
            self.frame[i] = np.maximum(self.frame[i] + move, 0)
            self.success[i] = self.terminated[i] = self.frame[i, 0] == self.task.cells
            self.truncated[i] = self.totals[i, LENGTH] + 1 >= 5 * self.task.cells
            self.terms[i] = self.success[i], 1
