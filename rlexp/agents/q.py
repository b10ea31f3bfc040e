"""Tabular Q-learning (Watkins, 1989), over discrete features or features cut into bins."""

from __future__ import annotations

import math
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, NamedTuple

import psutil
from gymnasium.spaces import Discrete
from pydantic import Field

from rlexp.agents.exploration import Epsilon
from rlexp.core.agent import Agent, Learner, Tree
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Number, Positive, Settings, Share
from rlexp.core.task import Feature, Interface, Policy, Task

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv

_NO_REAL_BOUND = 1e30  # some tasks write the largest float32 for infinity


class Bins(Settings):
    """Equal bins between `low` and `high`. A value outside falls into the nearest."""

    count: Count = 10
    width: Positive | None = None  # where given, it decides the count
    low: Number | None = None  # by default the feature's own
    high: Number | None = None


class Axis(NamedTuple):
    """One dimension of the table."""

    column: int  # of the observation
    size: int
    low: float = 0.0
    bins_per_unit: float = 1.0
    one_hot: bool = False  # if so, it spans `size` columns


class Q(Agent):
    family = "q"
    heavy_modules = ("rlexp.agents.table",)
    action_spaces = (Discrete,)
    shape_settings = ("features", "bins")

    features: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The task's features that make up the state; null for all but arrays such as a picture."""
    bins: dict[str, Bins] = Field(default_factory=dict)
    """By feature: {count or width, low, high}. A real feature gets 10 over its range."""
    lr: Annotated[Share, Field(gt=0)] = 0.1
    """The step size α at the start."""
    lr_final_share: Share = 1.0
    """The step size falls linearly to this share of its start."""
    gamma: Share = 0.99
    """The discount per environment step."""
    initial_value: Annotated[Number, Field(gt=-1e30, lt=1e30)] = 0.0
    """Of every entry. A high one makes the agent try everything."""
    epsilon: Epsilon = Epsilon()

    def axes(self, interface: Interface) -> list[Axis]:
        for name in self.bins:
            interface.feature(name)
        single = [
            feature.name
            for feature in interface.features
            if feature.size == 1 or feature.kind == "one_hot" or feature.name in self.bins
        ]
        axes = []
        for name in self.features or single or [feature.name for feature in interface.features]:
            feature, columns = interface.feature(name), interface.columns([name]).tolist()
            if feature.kind == "one_hot":
                axes.append(Axis(columns[0], feature.size, one_hot=True))
            else:
                axes += [Axis(column, *self._cut(feature)) for column in columns]
        return axes

    def shape(self, interface: Interface) -> tuple[int, int]:
        """The numbers of states and actions."""
        assert isinstance(interface.actions, Discrete)
        return math.prod(axis.size for axis in self.axes(interface)), int(interface.actions.n)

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
        from rlexp.agents.table import TablePolicy

        return TablePolicy(weights, interface)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.table import TableLearner

        return TableLearner(self, env, seed, total_steps)

    def _cut(self, feature: Feature) -> tuple[int, float, float]:
        """The number of bins, the lowest edge, and the bins in one unit."""
        key, bins = f"agent.bins.{feature.name}", self.bins.get(feature.name)
        if bins is None:
            bins = Bins(width=1.0) if feature.kind == "integer" else Bins()
        margin = 0.5 if feature.kind == "integer" else 0.0  # whole numbers lie mid-bin
        low = float(feature.low - margin if bins.low is None else bins.low)
        high = float(feature.high + margin if bins.high is None else bins.high)
        if max(-low, high) > _NO_REAL_BOUND:
            raise InputError(
                f"agent={self.name} cuts features into bins, but {feature.name} has no bounds. "
                f"Give '{key}={{low:-1,high:1,count:10}}', or leave it out of agent.features."
            )
        if low >= high:
            if feature.name not in self.bins:
                return 1, low, 1.0  # a constant
            raise InputError(f"{key}: low={low:g} must be less than high={high:g}.")
        if bins.width is None:
            return bins.count, low, bins.count / (high - low)
        count = min((high - low) / bins.width, _NO_REAL_BOUND)
        return max(1, math.ceil(count - 1e-9)), low, 1 / bins.width
