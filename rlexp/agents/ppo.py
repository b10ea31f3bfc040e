"""Proximal policy optimisation (Schulman et al., 2017)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rlexp.agents.neural import NeuralAgent
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, NonNegative, Number, Positive, Share
from rlexp.core.task import Interface

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class Ppo(NeuralAgent):
    stock_model = "PPO"
    family = "ppo"
    heavy_modules = ("rlexp.agents.sb3.ppo",)

    rollout_steps: Count = 2048
    """Environment steps between updates, over all environments together."""
    epochs: Count = 10
    """Passes over each rollout."""
    gae_lambda: Share = 0.95
    """From 0 for one-step advantages to 1 for whole returns."""
    clip_range: Positive = 0.2
    """How far the probability ratio may leave 1."""
    entropy_weight: NonNegative = 0.0
    """Of the entropy bonus."""
    value_weight: NonNegative = 0.5
    """Of the value loss."""
    max_grad_norm: Positive = 0.5
    """Longer gradients are scaled down to this."""
    log_std_start: Number = 0.0
    """The log of the deviation of continuous actions at the start."""

    def memory_bytes(self, interface: Interface, total_steps: int) -> int:
        return self.rollout_steps * (4 * len(interface.columns(self.features)) + 32)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.sb3.ppo import PpoLearner

        return PpoLearner(self, env, seed, total_steps, device)
