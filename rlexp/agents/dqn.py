"""Deep Q-learning (Mnih et al., 2015) with the Huber loss."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from gymnasium.spaces import Discrete
from pydantic import Field

from rlexp.agents.exploration import Epsilon
from rlexp.agents.neural_agents import OffPolicyAgent
from rlexp.agents.synonyms import DQN, by_name
from rlexp.core.agent import Learner
from rlexp.core.settings import Count, NonNegative, Positive
from rlexp.core.task import Interface

if TYPE_CHECKING:
    from torch import Tensor

    from rlexp.agents.deep.model import Model
    from rlexp.agents.deep.optimiser import Optimiser
    from rlexp.agents.deep.replay_buffer import Transitions
    from rlexp.core.batched import BatchedEnv


class Dqn(OffPolicyAgent):
    stock_model = "DQN"
    family = "dqn"
    synonyms = by_name(DQN)
    honours_masks = True
    heavy_modules = ("rlexp.agents.deep.off_policy",)
    action_spaces = (Discrete,)

    epsilon: Epsilon = Epsilon()
    """The schedule of ε-greedy exploration."""
    target_interval: Count = 1
    """Gradient steps between updates of the target network; with agent.tau=1 it is copied."""
    huber_delta: Positive = 1.0
    """The TD error beyond which the Huber loss grows linearly."""
    action_gap: Annotated[NonNegative, Field(lt=1)] = 0.0
    """Advantage learning (Bellemare et al., 2016): widens the lead of the best action."""
    max_grad_norm: Positive = 10.0
    """Maximum norm of the gradient; a larger gradient is scaled down to it."""

    def build_model(self, interface: Interface) -> Model:
        from rlexp.agents.deep.networks import QModel

        return QModel(self, interface)

    def learner(self, env: BatchedEnv, seed: int, total_steps: int, device: str) -> Learner:
        from rlexp.agents.deep.off_policy import OffPolicyLearner

        return OffPolicyLearner(self, env, seed, total_steps, device)

    def exploration_rate(self, steps: int, episodes: int, total_steps: int) -> float:
        return self.epsilon.at(steps, episodes, total_steps)

    def update(self, model: Model, batch: Transitions, optimiser: Optimiser) -> None:
        optimiser.minimise(self.loss, batch, max_grad_norm=self.max_grad_norm)
        # Counted in gradient steps, so that the number of environments makes no difference.
        if (optimiser.updates + 1) % self.target_interval == 0:
            model.update_targets(self.tau)

    def loss(self, model: Model, batch: Transitions) -> Tensor:
        """The mean Huber loss of Q(s, a) − y."""
        from torch.nn.functional import huber_loss

        q_value = model.q(batch.obs).gather(1, batch.actions[:, None]).squeeze(1)
        td_target = self.td_target(model, batch).detach()
        loss = huber_loss(q_value, td_target, delta=self.huber_delta)
        model.log(loss=loss, q_value=q_value, td_error=(q_value - td_target).abs())
        return loss

    def td_target(self, model: Model, batch: Transitions) -> Tensor:
        """y = r + γ max Q′(s′, ·), less `action_gap` times how far Q′(s, a) lies below the best."""
        td_target = batch.rewards + batch.discounts * model.targets.q(batch.next_obs).amax(1)
        if not self.action_gap:
            return td_target
        q_values = model.targets.q(batch.obs)
        gap = q_values.amax(1) - q_values.gather(1, batch.actions[:, None]).squeeze(1)
        return td_target - self.action_gap * gap
