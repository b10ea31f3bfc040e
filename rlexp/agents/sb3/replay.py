"""What SAC and DQN share: the warm-up, and collecting into the replay buffer."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from rlexp.agents.neural import ReplayAgent
from rlexp.agents.sb3.buffer import ReplayBuffer
from rlexp.agents.sb3.learner import Lean, Sb3Learner
from rlexp.core.agent import Tree
from rlexp.core.streams import stream_key


def bootstrapped(batch: Any, next_value: Tensor) -> Tensor:
    """r + γⁿ V′, or r alone where the episode terminated."""
    future = batch.discounts * next_value
    return batch.rewards + future.addcmul_(future, batch.dones, value=-1)


class LeanReplay(Lean):
    """Also warms up on random actions, each held for a while."""

    random_steps: int
    held_actions: np.ndarray | None = None

    def hold(self, fresh: np.ndarray) -> np.ndarray:
        if self.held_actions is not None:
            kept = np.random.random(len(fresh)) > 1 / self.settings.warm_up_hold
            fresh[kept] = self.held_actions[kept]
        self.held_actions = fresh
        return fresh


class ReplayLearner(Sb3Learner):
    """SAC and DQN."""

    model_class: ClassVar[Callable[..., Any]]

    def _build(self, **common: Any) -> Any:
        settings: ReplayAgent = self.settings
        model = type(self).model_class(buffer_size=1, tau=settings.tau, **common)
        model.random_steps = settings.learning_starts
        model.replay_buffer = ReplayBuffer(
            size=min(settings.buffer_size, 2 * self.total_steps),  # a time limit takes a row
            first_obs=self.adapter.reset(),
            action_width=model.replay_buffer.action_dim,
            n_steps=settings.n_steps,
            normaliser=self.normaliser,
            key=stream_key("replay", model.seed),
            device=model.device,
        )
        return model

    def _collect_and_train(self, vector_steps_left: int) -> None:
        model, settings = self.model, self.settings
        for _ in range(min(settings.train_freq, vector_steps_left)):
            actions, stored_actions = model._sample_action()
            model.replay_buffer.add(stored_actions, self._play(actions))
        if self.env.steps > settings.learning_starts:
            model.train(settings.gradient_steps, settings.batch_size)

    def load_weights(self, weights: Tree) -> None:
        super().load_weights(weights)
        self.model.random_steps = 0  # a trained agent fills the buffer better than chance does

    def state(self) -> Tree:
        return super().state() | {
            "buffer": self.model.replay_buffer.state(),
            "warm_up": {k: getattr(self.model, k) for k in ("random_steps", "held_actions")},
        }

    def load_state(self, state: Tree) -> None:
        super().load_state(state)
        vars(self.model).update(state["warm_up"])
        self.model.replay_buffer.load_state(state["buffer"], self.adapter.reset())
