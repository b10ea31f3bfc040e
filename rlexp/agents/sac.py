"""Soft actor-critic (Haarnoja et al., 2018)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from gymnasium.spaces import Box

from rlexp.agents.architecture import Widths
from rlexp.agents.neural_agents import OffPolicyAgent
from rlexp.agents.synonyms import SAC, by_name
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, NonNegative, Number, Positive, Share
from rlexp.core.task import Interface

if TYPE_CHECKING:
    from torch import Tensor

    from rlexp.agents.deep.model import Model
    from rlexp.agents.deep.optimiser import Optimiser
    from rlexp.agents.deep.replay_buffer import Transitions
    from rlexp.core.batched import BatchedEnv

_HUBER_GROWTH = 100.0  # over training


class Sac(OffPolicyAgent):
    stock_model = "SAC"
    family = "sac"
    synonyms = by_name(SAC)
    heavy_modules = ("rlexp.agents.deep.off_policy",)
    action_spaces = (Box,)
    shape_settings = (*OffPolicyAgent.shape_settings, "critic_hidden")

    critic_hidden: Widths = (64, 64)
    """The widths of the two critics' hidden layers."""
    huber_delta: Positive | None = None
    """TD error beyond which the critics' loss is linear, at first; it grows 100-fold. Or null."""
    pessimism: Share = 1.0
    """How the two critics combine: 1 takes the lower value, 0 their mean, and others a blend."""
    actor_interval: Count = 1
    """Critic updates for each update of the actor and the temperature."""
    temperature: Positive = 1.0
    """Initial temperature α, the weight of the entropy bonus."""
    learn_temperature: bool = True
    """Tune the temperature automatically, so that the policy's entropy meets its target."""
    target_entropy: Number | None = None
    """Target entropy of the policy, in nats; null for minus the number of action dimensions."""
    entropy_decay: NonNegative = 0.0
    """How far the target entropy falls over training, in nats for each action dimension."""

    def build_model(self, interface: Interface) -> Model:
        from rlexp.agents.deep.networks import SoftActorCritic

        return SoftActorCritic(
            self, interface, self.critic_hidden, self.temperature, self.learn_temperature
        )

    def network_widths(self) -> list[tuple[int, ...]]:
        return [self.hidden, self.critic_hidden, self.critic_hidden]

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.deep.off_policy import OffPolicyLearner

        return OffPolicyLearner(self, env, seed, total_steps, device)

    def explore(self, model: Model, obs: Tensor) -> Tensor:
        return model.actor.sample(obs)[0]

    def update(self, model: Model, batch: Transitions, optimiser: Optimiser) -> None:
        optimiser.minimise(self.critic_loss, batch, "critics")
        if optimiser.updates % self.actor_interval == 0:
            optimiser.minimise(self._actor_and_temperature_loss, batch, "actor")
        model.update_targets(self.tau)

    def critic_loss(self, model: Model, batch: Transitions) -> Tensor:
        """The mean of (Q(s, a) − y)² over both critics."""
        td_target = self.td_target(model, batch).detach()
        q_values = model.critics(batch.obs, batch.actions)
        loss = self.squared(q_values - td_target, model).mean()
        model.log(critic_loss=loss, q_value=q_values)
        return loss

    def squared(self, td_errors: Tensor, model: Model) -> Tensor:
        """Beyond `huber_delta` it grows linearly, so a few falls cannot drown what else is learnt.

        That also understates rare penalties, so the threshold rises until it has no effect.
        """
        if self.huber_delta is None:
            return td_errors.square()
        delta = self.huber_delta * (model.progress * math.log(_HUBER_GROWTH)).exp()
        inner = td_errors.abs().minimum(delta)
        return inner * (2 * td_errors.abs() - inner)

    def td_target(self, model: Model, batch: Transitions) -> Tensor:
        """y = r + γ (min Q′(s′, a′) − α log π(a′ | s′)), with a′ drawn from the policy."""
        next_actions, log_prob = model.actor.sample(batch.next_obs)
        next_q_value = self.min_q(model.targets.critics(batch.next_obs, next_actions))
        return batch.rewards + batch.discounts * (next_q_value - model.temperature * log_prob)

    def actor_loss(
        self, model: Model, batch: Transitions, actions: Tensor, log_prob: Tensor
    ) -> Tensor:
        """The mean of α log π(a | s) − min Q(s, a), with `actions` drawn from the policy."""
        return (model.temperature * log_prob - self.min_q(model.critics(batch.obs, actions))).mean()

    def min_q(self, q_values: Tensor) -> Tensor:
        """The lower of the critics' values, moved towards their mean if `pessimism` is below 1."""
        if self.pessimism == 1:
            return q_values.amin(0)
        return q_values.amin(0) * self.pessimism + q_values.mean(0) * (1 - self.pessimism)

    def temperature_loss(self, model: Model, entropy: Tensor) -> Tensor:
        """log α · (H − target H), so α falls while the policy is more random than its target."""
        target = -model.action_size if self.target_entropy is None else self.target_entropy
        if self.entropy_decay:
            entropy = entropy + model.progress * (self.entropy_decay * model.action_size)
        return model.log_temperature * (entropy - target)

    def _actor_and_temperature_loss(self, model: Model, batch: Transitions) -> Tensor:
        """The two losses share one sample of actions, and reach different parameters."""
        actions, log_prob = model.actor.sample(batch.obs)
        loss, entropy = self.actor_loss(model, batch, actions, log_prob), -log_prob.detach().mean()
        model.log(actor_loss=loss, entropy=entropy, temperature=model.temperature)
        return loss + self.temperature_loss(model, entropy) if self.learn_temperature else loss
