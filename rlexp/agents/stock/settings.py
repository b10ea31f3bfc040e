"""The options of `agent=sb3` and its presets."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field

from rlexp.agents.architecture import ScaledAgent
from rlexp.core.agent import Tree
from rlexp.core.settings import Count, NonNegative, Settings, Share, Whole


class StockSettings(ScaledAgent):
    algorithm: str
    """The algorithm to run: a subclass of Stable-Baselines3's BaseAlgorithm, as module.Class."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """The algorithm's own options, as in agent.kwargs.learning_rate=lin_0.001."""
    zoo: bool = False
    """Start from RL Zoo's settings for the task; options that you give override them."""
    rescale_actions: bool = True
    """Show an on-policy algorithm bounds of ±1, where the task's own lie far from those."""
    # A preset's defaults for each kind of task. It is no option, and no run stores it.
    tuned: dict[str, Tree] = Field(default_factory=dict, exclude=True)


class CommonOptions(Settings):
    """Valid ranges for widely shared options, which Stable-Baselines3 does not check."""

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
