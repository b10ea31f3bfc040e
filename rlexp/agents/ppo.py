"""Proximal policy optimisation (Schulman et al., 2017)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rlexp.agents.neural_agents import OnPolicyAgent
from rlexp.agents.synonyms import PPO, by_name
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, NonNegative, Number, Positive
from rlexp.core.task import Interface

if TYPE_CHECKING:
    from torch import Tensor

    from rlexp.agents.deep.model import Model
    from rlexp.agents.deep.optimiser import Optimiser
    from rlexp.agents.deep.rollout_buffer import Minibatch, Rollout
    from rlexp.core.batched import BatchedEnv

_NOISY_DIMENSIONS = 4
_FINAL_TEACHER_WEIGHT = 0.01


class Ppo(OnPolicyAgent):
    stock_model = "PPO"
    family = "ppo"
    synonyms = by_name(PPO)
    honours_masks = True
    heavy_modules = ("rlexp.agents.deep.on_policy",)

    epochs: Count = 10
    """Number of passes over each rollout."""
    clip_range: Positive = 0.2
    """PPO's clip range: how far the probability ratio may move from 1."""
    target_kl: Positive | None = None
    """End a rollout's epochs once the KL divergence exceeds 1.5 times this; null for no limit."""
    entropy_weight: NonNegative = 0.0
    """The weight of the entropy bonus."""
    value_weight: NonNegative = 0.5
    """The weight of the value loss."""
    max_grad_norm: Positive = 0.5
    """Maximum norm of the gradient; a larger gradient is scaled down to it."""
    log_std_start: Number | None = 0.0
    """Initial log standard deviation of actions within ±1; null for less with more dimensions."""

    def build_model(self, interface: Interface) -> Model:
        from rlexp.agents.deep.networks import ActorCritic, action_size

        lstm_size = self.memory_size if self.memory else 0
        log_std = self.log_std_start
        if log_std is None:  # with many joints, unit noise in each drowns any gait
            log_std = math.log(min(1.0, _NOISY_DIMENSIONS / action_size(interface)))
        return ActorCritic(self, interface, lstm_size, log_std)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.deep.on_policy import OnPolicyLearner

        return OnPolicyLearner(self, env, seed, total_steps, device)

    def update(self, model: Model, rollout: Rollout, optimiser: Optimiser) -> None:
        for _ in range(self.epochs):
            for batch in rollout.minibatches(self.batch_size):
                logged = optimiser.differentiate(self.loss, batch)
                if self.target_kl and logged["approx_kl"].mean() > 1.5 * self.target_kl:
                    return
                optimiser.step(max_grad_norm=self.max_grad_norm)

    def loss(self, model: Model, batch: Minibatch) -> Tensor:
        """The policy loss, minus the entropy bonus, plus the value loss."""
        policy, values, _ = model(batch.obs, batch.state, batch.starts)
        log_ratio = policy.log_prob(batch.actions) - batch.log_probs
        ratio, entropy = log_ratio.exp(), policy.entropy()
        policy_loss = self.policy_loss(model, batch, ratio)
        value_loss = self.value_loss(model, batch, values)

        change = ratio - 1
        model.log(policy_loss=policy_loss, value_loss=value_loss, entropy=entropy)
        model.log(approx_kl=change - log_ratio, clip_fraction=change.abs() > self.clip_range)
        loss = policy_loss + self.value_weight * value_loss
        if self.teacher:
            loss = loss + self.imitation_loss(model, -policy.log_prob(batch.teacher_actions).mean())
        return loss - self.entropy_weight * entropy.mean() if self.entropy_weight else loss

    def imitation_loss(self, model: Model, cross_entropy: Tensor) -> Tensor:
        """Kickstarting (Schmitt et al., 2018): the teacher labels the states that we reach."""
        elapsed = model.progress / self.teacher_share
        loss = cross_entropy * (elapsed * math.log(_FINAL_TEACHER_WEIGHT)).exp() * (elapsed < 1)
        model.log(imitation_loss=loss)
        return loss

    def policy_loss(self, model: Model, batch: Minibatch, ratio: Tensor) -> Tensor:
        """The mean of −min(ρ A, clip(ρ) A), with ρ = π / π_old and A standardised."""
        advantages = batch.advantages
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        clipped = ratio.clamp(1 - self.clip_range, 1 + self.clip_range)
        return -(ratio * advantages).minimum(clipped * advantages).mean()

    def value_loss(self, model: Model, batch: Minibatch, values: Tensor) -> Tensor:
        """The mean of (V(s) − return)²."""
        return (values - batch.returns).square().mean()
