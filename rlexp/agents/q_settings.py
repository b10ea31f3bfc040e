"""The options of tabular Q-learning, and how they turn a task's features into states."""

import math
from typing import Annotated, NamedTuple

from gymnasium.spaces import Discrete
from pydantic import Field

from rlexp.agents.exploration import Epsilon
from rlexp.core.actions import MAX_FINITE_BOUND
from rlexp.core.agent import Agent
from rlexp.core.errors import InputError
from rlexp.core.settings import Count, Number, Positive, Settings, Share
from rlexp.core.task import Feature, Interface


class Bins(Settings):
    """Equal bins between `low` and `high`. A value outside falls into the nearest."""

    count: Count = 10
    """Number of bins of the feature."""
    width: Positive | None = None
    """Width of each bin; if given, it replaces the count."""
    low: Number | None = None
    """Lower edge of the first bin; null for the feature's own lower bound."""
    high: Number | None = None
    """Upper edge of the last bin; null for the feature's own upper bound."""


class Axis(NamedTuple):
    """One dimension of the table."""

    column: int  # of the observation
    size: int
    low: float = 0.0
    bins_per_unit: float = 1.0
    one_hot: bool = False  # if so, it spans `size` columns


class QSettings(Agent):
    features: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The task's features that make up the state; null for all but arrays such as a picture."""
    bins: dict[str, Bins] = Field(default_factory=dict)
    """Bins for each named feature, as {count or width, low, high}; by default 10 equal ones."""
    lr: Annotated[Share, Field(gt=0)] = 0.1
    """Initial learning rate α."""
    lr_final_share: Share = 1.0
    """Final learning rate as a fraction of agent.lr; it falls linearly over training."""
    gamma: Share = 0.99
    """Discount factor γ per environment step."""
    initial_value: Annotated[Number, Field(gt=-1e30, lt=1e30)] = 0.0
    """Initial Q value of every entry; an optimistic one makes the agent try every action."""
    epsilon: Epsilon = Epsilon()
    """The schedule of ε-greedy exploration."""

    def axes(self, interface: Interface) -> list[Axis]:
        for name in self.bins:
            interface.feature(name)
        observed = [feature for feature in interface.features if feature.kind != "mask"]
        single = [
            feature.name
            for feature in observed
            if feature.size == 1 or feature.kind == "one_hot" or feature.name in self.bins
        ]
        axes = []
        for name in self.features or single or [feature.name for feature in observed]:
            feature, columns = interface.feature(name), interface.columns([name]).tolist()
            if feature.kind == "one_hot":
                axes.append(Axis(columns[0], feature.size, one_hot=True))
            else:
                axes += [Axis(column, *self._bins_of(feature)) for column in columns]
        return axes

    def shape(self, interface: Interface) -> tuple[int, int]:
        """The numbers of states and actions."""
        assert isinstance(interface.actions, Discrete)
        return math.prod(axis.size for axis in self.axes(interface)), int(interface.actions.n)

    def _bins_of(self, feature: Feature) -> tuple[int, float, float]:
        """The number of bins, the lowest edge, and the bins in one unit."""
        key, bins = f"agent.bins.{feature.name}", self.bins.get(feature.name)
        if bins is None:
            bins = Bins(width=1.0) if feature.kind == "integer" else Bins()
        margin = 0.5 if feature.kind == "integer" else 0.0  # whole numbers lie mid-bin
        low = float(feature.low - margin if bins.low is None else bins.low)
        high = float(feature.high + margin if bins.high is None else bins.high)
        if max(-low, high) > MAX_FINITE_BOUND:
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
        count = min((high - low) / bins.width, MAX_FINITE_BOUND)
        return max(1, math.ceil(count - 1e-9)), low, 1 / bins.width
