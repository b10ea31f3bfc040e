"""Deep Q-learning (Mnih et al., 2015) with the Huber loss."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gymnasium.spaces import Discrete

from rlexp.agents.exploration import Epsilon
from rlexp.agents.neural import ReplayAgent
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, Positive

if TYPE_CHECKING:
    from rlexp.core.batched import BatchedEnv


class Dqn(ReplayAgent):
    stock_model = "DQN"
    family = "dqn"
    heavy_modules = ("rlexp.agents.sb3.dqn",)
    action_spaces = (Discrete,)

    epsilon: Epsilon = Epsilon()
    target_interval: Count = 1
    """Updates between moves of the target network; with tau=1 it is a plain copy."""
    huber_delta: Positive = 1.0
    """The error beyond which the loss grows linearly."""
    max_grad_norm: Positive = 10.0
    """Longer gradients are scaled down to this."""

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.sb3.dqn import DqnLearner

        return DqnLearner(self, env, seed, total_steps, device)
