"""The settings of a hyperparameter search."""

from typing import Any, Self

from pydantic import Field, model_validator

from rlexp.core.settings import Count, Settings, Whole


class Range(Settings):
    """Either `low` and `high`, or `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    """Draw evenly on a logarithmic scale."""
    choices: list[Any] = Field(default_factory=list)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.choices and self.low is None and self.high is None:
            return self
        if self.choices or self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("give either `low` below `high`, or `choices`")
        if self.log and self.low <= 0:
            raise ValueError("with `log`, `low` must be above 0")
        return self

    def extremes(self) -> list[Any]:
        return self.choices or [self.low, self.high]


class Search(Settings):
    space: dict[str, Range] = Field(min_length=1)
    """The range of each key, such as agent.lr."""
    trials: Count = Field(20, le=10_000)
    """In all, counting those of earlier sittings."""
    prune: bool = True
    """Stop a trial whose validation score is below the median of earlier ones at that point."""
    seed: Whole = 0
    """Of the sampler."""
