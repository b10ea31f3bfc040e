"""The keys that steer the launcher, and are no part of a run."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from rlexp.core.settings import Count, Positive, Settings, Whole
from rlexp.experiment.jobs import STALL_S

MAX_WORKERS = 1024


class Range(Settings):
    """Either `low` and `high`, or `choices`."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    """Draw values evenly on a logarithmic scale."""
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
    """The number of trials in all, counting those that earlier commands ran."""
    prune: bool = True
    """Stop a trial whose validation score is below the median of earlier ones at that point."""
    seed: Whole = 0
    """The seed of Optuna's sampler."""


class Evals(Settings):
    """What `eval -m` does to an experiment's runs, before their report."""

    overrides: tuple[str, ...]
    variants: tuple[str, ...] | None = None  # by default all


class JobOptions(Settings):
    """Shared by training and `eval`."""

    jobs: Annotated[Count, Field(le=MAX_WORKERS)] | None = None
    """How many jobs of a sweep run at once; null for as many as cores and memory allow."""
    dry_run: bool = False
    """Check and list the jobs, and run none."""
    stall_s: Positive | None = STALL_S
    """A job that makes no progress for this many seconds is ended; null for never."""


class Launch(JobOptions):
    variants: dict[str, list[str] | None] = Field(default_factory=dict)
    search: Search | None = None
    evals: tuple[Evals, ...] = ()
    logger: Any = None
    """wandb or mlflow: send the config, the curves and the results there too."""
    view: Any = None
    """What the report of a sweep shows, and how: the keys of a view, or the path of a view file."""
