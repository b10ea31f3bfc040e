"""The options of `agent=sb3` and its presets."""

from importlib.util import find_spec
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from rlexp.core.agent import Agent, Tree
from rlexp.core.errors import import_extra
from rlexp.core.settings import Count, NonNegative, Positive, Settings, Share, Whole


class StockSettings(Agent):
    algorithm: str
    """A subclass of Stable-Baselines3's BaseAlgorithm, as module.Class."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """The algorithm's own options, as in agent.kwargs.learning_rate=lin_0.001."""
    zoo: bool = False
    """Start from RL Zoo's settings for the task; keys that you give win over them."""
    reward_scale: Positive = 1.0
    """Rewards are multiplied by this for learning; reported returns are not."""
    normalise_observations: bool = False
    """Standardise all but pictures with VecNormalize, whose statistics each checkpoint keeps."""
    normalise_rewards: bool = False
    """Divide rewards by the running deviation of the return, with VecNormalize."""
    # A preset's defaults for each kind of task. A run stores only the values that it took.
    tuned: dict[str, Tree] = Field(default_factory=dict, exclude=True)


class CommonOptions(Settings):
    """The ranges of options that many algorithms share, and that Stable-Baselines3 leaves open."""

    model_config = ConfigDict(extra="ignore")

    batch_size: Count = 1
    buffer_size: Count = 1
    n_steps: Count = 1
    n_epochs: Count = 1
    policy_delay: Count = 1
    learning_starts: Whole = 0
    train_freq: Count | tuple[Count, str] = 1
    learning_rate: NonNegative | Annotated[str, Field(pattern="^lin_")] = 0
    gamma: Share = 0
    gae_lambda: Share = 0
    tau: Share = 0
    policy: str = ""
    policy_kwargs: dict[str, Any] | None = None


def require_package_of(algorithm: str) -> None:
    if algorithm.startswith("sb3_contrib.") and not find_spec("sb3_contrib"):
        import_extra("sb3_contrib", "contrib")  # says how to install it
