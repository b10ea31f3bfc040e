"""Soft actor-critic (Haarnoja et al., 2018)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gymnasium.spaces import Box

from rlexp.agents.neural import ReplayAgent, Widths
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, Number, Positive

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class Sac(ReplayAgent):
    stock_model = "SAC"
    family = "sac"
    heavy_modules = ("rlexp.agents.sb3.sac",)
    action_spaces = (Box,)
    shape_settings = (*ReplayAgent.shape_settings, "critic_hidden")

    critic_hidden: Widths = (64, 64)
    """The widths of the two critics' hidden layers."""
    actor_interval: Count = 1
    """Critic updates for each update of the actor and the temperature."""
    temperature: Positive = 1.0
    """The weight of entropy at the start."""
    learn_temperature: bool = True
    """Steer the temperature so that the policy's entropy meets its target."""
    target_entropy: Number | None = None
    """In nats; null for minus the number of actions."""

    def net_arch(self) -> dict[str, list[int]]:
        return {"pi": list(self.hidden), "qf": list(self.critic_hidden)}

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.sb3.sac import SacLearner

        return SacLearner(self, env, seed, total_steps, device)
